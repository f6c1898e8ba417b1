/* The window, the keys and the loop. docs/tutorial.md has a tour of the other files. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "game.h"
#include "render.h"

typedef struct App {
    Game game;
    weft_schedule *render;
    Canvas canvas;
    Scene scene;
    Vec mouse;
    bool overlay, quit;
    float until_profile; /* Seconds. */
} App;

static bool sdl_failed(const char *what) {
    fprintf(stderr, "weft-game: cannot %s: %s\n", what, SDL_GetError());
    return false;
}

static bool open_window(Canvas *canvas) {
    if (SDL_Init(SDL_INIT_VIDEO) != 0) return sdl_failed("find a display");
    /* With no display, SDL falls back on a driver that shows nothing. */
    const char *driver = SDL_GetCurrentVideoDriver();
    if (!getenv("SDL_VIDEODRIVER") &&
        (strcmp(driver, "offscreen") == 0 || strcmp(driver, "dummy") == 0)) {
        SDL_SetError("run it on a desktop, or set DISPLAY or WAYLAND_DISPLAY");
        return sdl_failed("find a display");
    }
    SDL_Window *window =
        SDL_CreateWindow("Weft: Swarm", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, WIDTH,
                         HEIGHT, SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    if (!window) return sdl_failed("open a window");
    SDL_SetHint(SDL_HINT_RENDER_VSYNC, "1");
    canvas->renderer = SDL_CreateRenderer(window, -1, 0);
    if (!canvas->renderer) return sdl_failed("draw in the window");
    SDL_RenderSetLogicalSize(canvas->renderer, WIDTH, HEIGHT);
    SDL_SetRenderDrawBlendMode(canvas->renderer, SDL_BLENDMODE_BLEND);
    return true;
}

static bool handle_events(App *app) {
    for (SDL_Event event; SDL_PollEvent(&event);) {
        if (event.type == SDL_QUIT) app->quit = true;
        if (event.type == SDL_MOUSEMOTION)
            app->mouse = (Vec){(float)event.motion.x, (float)event.motion.y};
        if (event.type != SDL_KEYDOWN || event.key.repeat) continue;
        const SDL_Scancode key = event.key.keysym.scancode;
        if (key == SDL_SCANCODE_ESCAPE) app->quit = true;
        if (key == SDL_SCANCODE_TAB) app->overlay = !app->overlay;
        if (key == SDL_SCANCODE_N && !game_restart(&app->game)) return false;
    }
    return true;
}

static bool held(SDL_Scancode key) {
    return SDL_GetKeyboardState(NULL)[key];
}

static Input read_input(Vec mouse) {
    const bool left = held(SDL_SCANCODE_A) || held(SDL_SCANCODE_LEFT);
    const bool right = held(SDL_SCANCODE_D) || held(SDL_SCANCODE_RIGHT);
    const bool up = held(SDL_SCANCODE_W) || held(SDL_SCANCODE_UP);
    const bool down = held(SDL_SCANCODE_S) || held(SDL_SCANCODE_DOWN);
    const bool click = SDL_GetMouseState(NULL, NULL) & SDL_BUTTON_LMASK;
    return (Input){.move = {(float)(right - left), (float)(down - up)},
                   .aim = mouse,
                   .fire = click || held(SDL_SCANCODE_SPACE)};
}

static bool draw(App *app, float dt) {
    /* Throttled: a read analyses every kept frame, and figures that flicker are illegible. */
    app->until_profile -= dt;
    if (!app->overlay) {
        app->scene.profile = NULL;
    } else if (app->until_profile <= 0) {
        app->scene.profile = weft_profile_read(app->game.simulation);
        app->until_profile = 0.25F;
    }
    app->scene.alpha = app->game.clock->alpha;
    app->scene.history = (float)app->game.kept / HISTORY;

    canvas_clear(&app->canvas, 0x0B0E1EFF);
    const weft_status status = weft_schedule_run(app->render, dt, &app->scene);
    canvas_flush(&app->canvas);
    return status == WEFT_OK;
}

static bool play(App *app) {
    Uint64 before = SDL_GetPerformanceCounter();
    while (!app->quit) {
        const Uint64 now = SDL_GetPerformanceCounter();
        const float dt = fminf((float)(now - before) / (float)SDL_GetPerformanceFrequency(), 0.1F);
        before = now;
        if (!handle_events(app)) return false;
        app->scene.rewinding = held(SDL_SCANCODE_R);
        const bool ran = app->scene.rewinding
                             ? game_rewind(&app->game, dt)
                             : game_advance(&app->game, dt, read_input(app->mouse));
        if (!ran || !draw(app, dt)) return false;
        SDL_RenderPresent(app->canvas.renderer);
        if (dt < 0.004F) SDL_Delay(4); /* There is no vsync, as in a hidden window. */
    }
    return true;
}

static bool save_picture(SDL_Renderer *renderer, const char *path) {
    int width, height;
    if (SDL_GetRendererOutputSize(renderer, &width, &height) != 0)
        return sdl_failed("measure the window");
    SDL_Surface *picture =
        SDL_CreateRGBSurfaceWithFormat(0, width, height, 24, SDL_PIXELFORMAT_BGR24);
    const bool saved = picture &&
                       SDL_RenderReadPixels(renderer, NULL, SDL_PIXELFORMAT_BGR24, picture->pixels,
                                            picture->pitch) == 0 &&
                       SDL_SaveBMP(picture, path) == 0;
    SDL_FreeSurface(picture);
    return saved || sdl_failed("save the picture");
}

/* Lets the autopilot play, shows one frame per second of game time, and saves the last. */
static bool take_picture(App *app, long seconds, const char *path) {
    app->overlay = true;
    for (long second = 0; second < seconds; second++) {
        SDL_RenderPresent(app->canvas.renderer);
        for (int tick = 0; tick < 60; tick++)
            if (!game_advance(&app->game, STEP, autopilot(app->game.clock->tick))) return false;
        if (!draw(app, 1)) return false;
    }
    return save_picture(app->canvas.renderer, path);
}

static bool open_game(App *app) {
    weft_pool *pool = weft_pool_create(NULL);
    if (pool && game_open(&app->game, pool))
        app->render = render_create(app->game.world, pool, &app->canvas);
    weft_pool_destroy(pool); /* The schedules keep it alive. */
    return app->render &&
           weft_profile_start(app->game.simulation, &(weft_profile_desc){.frames = 32}) == WEFT_OK;
}

int main(int argc, char **argv) {
    char *rest = NULL;
    const bool picture = argc == 4 && strcmp(argv[1], "--picture") == 0;
    const long seconds = picture ? strtol(argv[2], &rest, 10) : 0;
    if (argc > 1 && (seconds < 1 || *rest)) {
        fputs("Usage: weft-game [--picture SECONDS FILE.bmp]\n", stderr);
        return 2;
    }
    static App app = {.mouse = {WIDTH, HEIGHT / 2.0F}};
    const bool ok = open_window(&app.canvas) && open_game(&app) &&
                    (picture ? take_picture(&app, seconds, argv[3]) : play(&app));
    game_close(&app.game);
    if (app.canvas.renderer) SDL_DestroyRenderer(app.canvas.renderer);
    SDL_Quit();
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
