/* The shortest path between two colours under the CIEDE2000 difference. The lattice is the same as
 * VTK's, since another lattice would give another path. */
#include "base/exact.h"
#include "base/memory.h"
#include "transfer/import_colors.h"

enum { SIDE = 17, NODES = SIDE * SIDE * SIDE, MOVES = 27 };

struct mv_color_lattice {
    mv_vec lab[NODES];
    double move_lengths[NODES][MOVES]; /* edge weights; 0 until first needed */
    double distances[NODES];           /* from each node to the goal */
    int next[NODES];                   /* each node's successor on its path to the goal */
    int front[NODES], front_count;     /* the frontier: nodes that are reached but not expanded */
    mv_color_path path;
};

static double square(double x) {
    return x * x;
}

/* CIEDE2000's sqrt(C^7 / (C^7 + 25^7)), which runs from 0 for gray to 1 for a vivid colour. */
static double vividness(double chroma) {
    double power = square(square(chroma) * chroma) * chroma;
    return sqrt(power / (power + 6103515625.0));
}

static double hue_weight(double hue) {
    return 1 - 0.17 * mv_cos_degrees(hue - 30) + 0.24 * mv_cos_degrees(2 * hue) +
           0.32 * mv_cos_degrees(3 * hue + 6) - 0.2 * mv_cos_degrees(4 * hue - 63);
}

/* The CIEDE2000 difference between two CIELAB colours. */
static double ciede2000(mv_vec from, mv_vec to) {
    double plain = (sqrt(square(from.y) + square(from.z)) + sqrt(square(to.y) + square(to.z))) / 2;
    double stretch = 1.5 - vividness(plain) / 2, chromas[2], hues[2];
    for (int end = 0; end < 2; end++) {
        double a = stretch * (end ? to : from).y, b = (end ? to : from).z;
        chromas[end] = sqrt(a * a + b * b);
        hues[end] = mv_angle_degrees(a, b);
    }
    double product = chromas[0] * chromas[1], turn = remainder(hues[1] - hues[0], 360);
    double hue = fmod(360 + (product > 0 ? hues[0] + turn / 2 : hues[0] + hues[1]), 360);
    double chroma = (chromas[0] + chromas[1]) / 2, off_gray = square((from.x + to.x) / 2 - 50);

    double by_lightness = (to.x - from.x) / (1 + 0.015 * off_gray / sqrt(20 + off_gray));
    double by_chroma = (chromas[1] - chromas[0]) / (1 + 0.045 * chroma);
    double by_hue =
        2 * sqrt(product) * mv_sin_degrees(turn / 2) / (1 + 0.015 * chroma * hue_weight(hue));
    double twist = -2 * vividness(chroma) * mv_sin_degrees(60 * mv_exp(-square((hue - 275) / 25)));
    return sqrt(square(by_lightness) + square(by_chroma) + square(by_hue) +
                twist * by_chroma * by_hue);
}

static mv_vec color_of(int node) {
    int red = node % SIDE, green = node / SIDE % SIDE, blue = node / (SIDE * SIDE);
    return mv_scale(mv_vec_of(red, green, blue), 1.0 / (SIDE - 1));
}

static int node_near(mv_vec rgb) {
    int node = 0;
    for (int c = 2; c >= 0; c--)
        node = node * SIDE + (int)round(rgb.at[c] * (SIDE - 1));
    return node;
}

/* Returns the node that a move leads to, or -1 outside the lattice. The move's three digits in base
 * 3 mean down, stay or up along each axis. */
static int neighbour(int node, int move) {
    for (int stride = 1; stride < NODES; stride *= SIDE, move /= 3) {
        int step = move % 3 - 1, place = node / stride % SIDE + step;
        if (place < 0 || place == SIDE)
            return -1;
        node += step * stride;
    }
    return node;
}

mv_color_lattice *mv_color_lattice_create(mv_error *error) {
    mv_color_lattice *lattice = mv_alloc(1, sizeof *lattice, error);
    for (int node = 0; lattice && node < NODES; node++)
        lattice->lab[node] = mv_lab_of_rgb(color_of(node));
    return lattice;
}

static int take_closest(mv_color_lattice *lattice) {
    int *front = lattice->front, best = 0;
    for (int i = 1; i < lattice->front_count; i++)
        if (lattice->distances[front[i]] < lattice->distances[front[best]])
            best = i;
    int node = front[best];
    front[best] = front[--lattice->front_count];
    return node;
}

static void relax_edges(mv_color_lattice *lattice, int node) {
    for (int move = 0; move < MOVES; move++) {
        int other = neighbour(node, move);
        if (other < 0 || lattice->distances[other] <= lattice->distances[node])
            continue;
        double *length = &lattice->move_lengths[node][move];
        if (*length == 0)
            *length = ciede2000(lattice->lab[node], lattice->lab[other]);
        if (lattice->distances[other] == INFINITY)
            lattice->front[lattice->front_count++] = other;
        if (lattice->distances[node] + *length < lattice->distances[other]) {
            lattice->distances[other] = lattice->distances[node] + *length;
            lattice->next[other] = node;
        }
    }
}

/* Dijkstra's algorithm, run from the goal back to the start. */
static void search(mv_color_lattice *lattice, int start, int goal) {
    for (int node = 0; node < NODES; node++)
        lattice->distances[node] = INFINITY;
    lattice->distances[goal] = 0;
    lattice->front_count = 0;
    for (int node = goal; node != start; node = take_closest(lattice))
        relax_edges(lattice, node);
}

const mv_color_path *mv_shortest_color_path(mv_color_lattice *lattice, mv_vec from, mv_vec to) {
    int start = node_near(from), goal = node_near(to);
    search(lattice, start, goal);
    mv_color_path *path = &lattice->path;
    double length = lattice->distances[start];
    path->count = 0;
    for (int node = start; node != goal; node = lattice->next[node]) {
        path->colors[path->count] = color_of(node);
        path->fractions[path->count++] = 1 - lattice->distances[node] / length;
    }
    path->colors[path->count] = color_of(goal);
    path->fractions[path->count++] = 1;
    return path;
}
