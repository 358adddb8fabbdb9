/* The default duel with Steelyard's generator, storing nothing: duel FIRST_TRIAL COUNT [the 9 parameters]. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define GAMMA 0x9E3779B97F4A7C15ULL

typedef struct { int64_t hp, hit, min, max; } Fighter;

static inline uint64_t mix(uint64_t z) {
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9ULL;
    z = (z ^ z >> 27) * 0x94D049BB133111EBULL;
    return z ^ z >> 31;
}

static inline int64_t below(uint64_t *state, uint64_t n) {
    __uint128_t product;
    do {
        product = (__uint128_t)mix(*state += GAMMA) * n;
    } while (__builtin_expect((uint64_t)product < n, 0) && (uint64_t)product < -n % n);
    return product >> 64;
}

static inline int64_t strike(const Fighter *striker, uint64_t *state) {
    return below(state, 100) < striker->hit ? striker->min + below(state, striker->max - striker->min + 1) : 0;
}

int main(int argc, char **argv) {
    if (argc != 12) return 2;
    int64_t a[11], wins = 0, turns = 0, hp_left = 0;
    for (int i = 0; i < 11; i++) a[i] = atoll(argv[i + 1]);
    Fighter hero = {a[2], a[3], a[4], a[5]}, enemy = {a[6], a[7], a[8], a[9]};
    for (int64_t trial = a[0]; trial < a[0] + a[1]; trial++) {
        uint64_t state = mix(mix(GAMMA) + (trial + 1) * GAMMA); /* seed 0 */
        int64_t hero_hp = hero.hp, enemy_hp = enemy.hp, turn = 0;
        while (turn < a[10]) {
            turn++;
            if ((enemy_hp -= strike(&hero, &state)) <= 0) break;
            if ((hero_hp -= strike(&enemy, &state)) <= 0) break;
        }
        wins += enemy_hp <= 0;
        turns += turn;
        hp_left += hero_hp > 0 ? hero_hp : 0;
    }
    printf("%lld %lld %lld\n", (long long)wins, (long long)turns, (long long)hp_left);
    return 0;
}
