"""The swarm and the ants' rules, a bit and an edge at a time."""

import numpy as np


def swarm(score, n_columns, n_particles, n_iterations, seed, alpha=0.8, c1=0.6, c2=0.6):
    """The best subset, and the best fitness of each iteration. It draws what the product draws, in its order."""
    rng, shape = np.random.default_rng(seed), (n_particles, n_columns)

    def fill_empty(particles):
        for particle in particles:
            if not any(particle):
                particle[rng.choice(n_columns, 1, replace=False)[0]] = 1
        return particles

    particles = fill_empty((rng.random(shape) < 0.5).astype(int).tolist())
    velocities = rng.uniform(-1, 1, shape).tolist()
    personal, best, history = [(-np.inf, None)] * n_particles, (-np.inf, None), []
    for iteration in range(n_iterations):
        for i, particle in enumerate(particles):
            subset = [column for column, bit in enumerate(particle) if bit]
            fitness = alpha * score(subset) + (1 - alpha) * (n_columns - len(subset)) / n_columns
            if fitness > personal[i][0] + 1e-9:
                personal[i] = fitness, list(particle)
            if fitness > best[0] + 1e-9:
                best = fitness, list(particle)
        history.append(best[0])
        inertia = 0.6 - 0.4 * iteration / max(n_iterations - 1, 1)
        r1, r2 = rng.random((2, *shape))
        for i, j in np.ndindex(shape):
            bit = particles[i][j]
            pulls = c1 * r1[i, j] * (personal[i][1][j] - bit) + c2 * r2[i, j] * (best[1][j] - bit)
            velocities[i][j] = inertia * velocities[i][j] + pulls
            particles[i][j] = int(bit + velocities[i][j] >= 0.5)
        fill_empty(particles)
    return [column for column, bit in enumerate(best[1]) if bit], history


def pheromone(n_columns, core, best_routes, start=0.5, rho=0.9, q=0.1):
    tau = np.full((n_columns, n_columns), start)
    for route in best_routes:
        tau *= rho
        for step in range(1, len(route)):
            tau[route[step - 1], route[step]] += q / len(core + route)
            tau[route[step], route[step - 1]] += q / len(core + route)
    return tau


def next_column_chances(score, tau, core, route, a, b, epsilon=0.001):
    i, odds = route[-1], np.zeros(len(tau))
    for j in set(range(len(tau))) - set(core + route):
        odds[j] = tau[i, j] ** a * max(epsilon, score([*core, i, j]) - score([*core, i])) ** b
    return odds / odds.sum()
