# Tests that are programs with a `main` of their own. They have the label "program".
add_executable(torture scheduler/pool/torture.c)
target_link_libraries(torture PRIVATE weft_stress test_base)
weft_add_test(scheduler/pool/torture program torture)
add_executable(frame_torture scheduler/run/torture.c)
target_link_libraries(frame_torture PRIVATE weft_stress test_base)
weft_add_test(scheduler/run/torture program frame_torture)
if(WEFT_SANITIZE MATCHES "thread")
    weft_add_test(programs/model program weft-stress model --programs 20)
    weft_add_test(programs/model_further program weft-stress model --seed 21 --programs 20)
    weft_add_test(programs/model_32_threads program
                  weft-stress model --seed 1001 --programs 10 --threads 32)
    set_tests_properties(programs/model programs/model_further PROPERTIES COST 30)
else() # The suite stress/model/model runs all those seeds, and more.
    weft_add_test(programs/model program weft-stress model --programs 2)
endif()
# Long programs. tests/stress/model/model_test.c checks which features the 15 use.
set(run weft-stress model --threads 3)
if(WEFT_SANITIZE MATCHES "thread")
    weft_add_test(programs/model_long program ${run} --seed 1000069 --programs 2)
    weft_add_test(programs/model_large program ${run} --seed 1000072 --programs 1)
else()
    weft_add_test(programs/model_long program ${run} --seed 1000058 --programs 15)
    # This one clears the world while the entity table moves its slots.
    weft_add_test(programs/model_large program ${run} --seed 1000120 --programs 1)
endif()
set_tests_properties(programs/model_long programs/model_large PROPERTIES COST 30)
if(NOT WEFT_SANITIZE)
    # In turn, these depend on a late stamp in a flush, the stamp of an instant move's hole,
    # deferred spawns across the end of a segment, and blocks that double in a divided bundle.
    foreach(seed IN ITEMS 1000038 1000041 1000044 1000077)
        weft_add_test(programs/model_${seed} program ${run} --seed ${seed} --programs 1)
    endforeach()
    # Only runs on several thread counts compare the blocks that filters skip.
    weft_add_test(programs/model_long_any_threads program
                  weft-stress model --seed 1000061 --programs 4)
endif()
foreach(scene IN ITEMS life battle)
    set(run weft-stress ${scene} --entities 5000 --frames 100)
    weft_add_test(programs/${scene} program ${run} --threads 2)
    weft_add_test(programs/${scene}_shaken program ${run} --threads 8 --shake 1)
endforeach()
set(run weft-stress battle --entities 3000 --frames 20 --threads 3 --shake 1)
weft_add_test(programs/battle_profiled program ${run} --profile)
weft_add_test(programs/battle_verified program ${run} --verify)
set(run weft-stress rollback --shake 1)
weft_add_test(programs/rollback program ${run} --entities 2000 --frames 40)
# A world of this size is copied on the pool.
weft_add_test(programs/rollback_large program ${run} --entities 20000 --frames 4)
# A frame of this scene takes the square of its entities.
set(run weft-stress nbody --entities 400 --frames 20)
weft_add_test(programs/nbody program ${run} --threads 2)
weft_add_test(programs/nbody_shaken program ${run} --threads 8 --shake 1)
weft_add_test(programs/nbody_profiled program ${run} --threads 3 --shake 1 --profile)
set_tests_properties(scheduler/pool/torture PROPERTIES COST 30)
