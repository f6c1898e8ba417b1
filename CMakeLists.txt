cmake_minimum_required(VERSION 3.22)
project(weft VERSION 0.1.0 LANGUAGES C)
set(CMAKE_C_STANDARD 11)
