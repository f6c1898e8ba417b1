/*
 * A detour leaves no trace: a run on Weft keeps its world in a snapshot or a file, goes astray, and
 * comes back. The model takes none, so any state that is not brought back shows in the transcript.
 */
#ifndef STRESS_MODEL_DETOUR_H
#define STRESS_MODEL_DETOUR_H

#include "play.h"

/** Between runs: may take one. */
void play_take_detour(struct play *play);
/** Before or after the world's end, but while the catalog is open. */
void play_destroy_ring(struct play *play);

/* astray.c */
/**
 * Plays wrong operations and frames. It changes the world, and what `play` holds by value or in its
 * handles and lives, but makes and ends nothing that a restore would leave, such as a system.
 */
void play_astray(struct play *play);

#endif
