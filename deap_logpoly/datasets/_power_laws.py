"""Simulated tables of laws of physics that are sums of products of powers."""

from collections.abc import Callable
from inspect import signature
from math import pi
from typing import Any

import numpy as np
import pandas as pd

POWER_LAWS: dict[str, Callable[..., Any]] = {
    # One product of whole powers.
    "friction": lambda mu, N: mu * N,
    "current": lambda V, R: V / R,
    "ideal_gas": lambda n, T, V: 8.31 * n * T / V,
    "body_mass_index": lambda weight, height: weight / height**2,
    "spring_energy": lambda k, x: k * x**2 / 2,
    "gravitation": lambda G, m1, m2, r: G * m1 * m2 / r**2,
    "coulomb": lambda q1, q2, epsilon, r: q1 * q2 / (4 * pi * epsilon * r**2),
    "drag": lambda C, rho, A, v: C * rho * A * v**2 / 2,
    "bohr_radius": lambda epsilon, h, m, q: epsilon * h**2 / (pi * m * q**2),
    # High powers.
    "luminosity": lambda sigma, R, T: 4 * pi * sigma * R**2 * T**4,
    "pipe_flow": lambda p, r, eta, L: pi * p * r**4 / (8 * eta * L),
    "beam_deflection": lambda F, L, E, b, h: 4 * F * L**3 / (E * b * h**3),
    "larmor": lambda q, a, epsilon, c: q**2 * a**2 / (6 * pi * epsilon * c**3),
    "hydrogen_level": lambda m, q, epsilon, h, n: -m * q**4 / (8 * epsilon**2 * h**2 * n**2),
    "rayleigh_scattering": lambda alpha, wavelength, r: alpha**2 / (wavelength**4 * r**2),
    "propeller_power": lambda C, rho, n, D: C * rho * n**3 * D**5,
    # Half powers.
    "pendulum": lambda L, g: 2 * pi * (L / g) ** 0.5,
    "resonance": lambda L, C: 1 / (2 * pi * (L * C) ** 0.5),
    "speed_of_sound": lambda gamma, p, rho: (gamma * p / rho) ** 0.5,
    "orbital_period": lambda a, G, M: 2 * pi * (a**3 / (G * M)) ** 0.5,
    "string_pitch": lambda T, mu, L: (T / mu) ** 0.5 / (2 * L),
    "debye_length": lambda epsilon, k, T, n, q: (epsilon * k * T / n) ** 0.5 / q,
    "space_charge": lambda q, m, V, d: 4 / 9 * (2 * q / m) ** 0.5 * V**1.5 / d**2,
    "weir_flow": lambda C, g, H: 8 / 15 * C * (2 * g) ** 0.5 * H**2.5,
    "planck_length": lambda h, G, c: (h * G / c**3) ** 0.5,
    # Two products.
    "distance_travelled": lambda u, a, t: u * t + a * t**2 / 2,
    "thin_lens": lambda d1, d2, n: 1 / d1 + n / d2,
    "heat_conduction": lambda k, A, T1, T2, d: k * A * (T2 - T1) / d,
    "lifting_work": lambda G, m1, m2, r1, r2: G * m1 * m2 * (1 / r1 - 1 / r2),
    "orbital_energy": lambda m, v, G, M, r: m * v**2 / 2 - G * M * m / r,
    "reactance": lambda omega, L, C: omega * L - 1 / (omega * C),
    "field_energy": lambda epsilon, E, B, mu: epsilon * E**2 / 2 + B**2 / (2 * mu),
    "radial_potential": lambda L, m, r, k: L**2 / (2 * m * r**2) - k / r,
    "friedmann": lambda G, rho, k, c, a: 8 * pi * G * rho / 3 - k * c**2 / a**2,
    "diffusion_and_drift": lambda D, t, v: (2 * D * t) ** 0.5 + v * t,
    "ripples": lambda g, k, sigma, rho: g * k + sigma * k**3 / rho,
    # Three and four products.
    "bernoulli": lambda p, rho, v, g, h: p + rho * v**2 / 2 + rho * g * h,
    "kinetic_energy": lambda m, u, v, w: m * (u**2 + v**2 + w**2) / 2,
    "work": lambda Fx, x, Fy, y, Fz, z: Fx * x + Fy * y + Fz * z,
    "three_charges": lambda q1, r1, q2, r2, q3, r3: q1 / r1 + q2 / r2 + q3 / r3,
    "rolling_energy": lambda m, v, J, omega, g, h: m * v**2 / 2 + J * omega**2 / 2 + m * g * h,
    "stretched_spring": lambda k, x, x0: k * (x - x0) ** 2 / 2,
    "circuit_voltage": lambda L, a, R, i, q, C: L * a + R * i + q / C,
    "gibbs_energy": lambda U, p, V, T, S, mu, N: U + p * V - T * S + mu * N,
    "lens_maker": lambda n, R1, R2: (n - 1) * (1 / R1 - 1 / R2),
    "jerk_motion": lambda x0, v, a, j, t: x0 + v * t + a * t**2 / 2 + j * t**3 / 6,
}


def simulate_power_law(
    name: str, rows: int, idle_columns: int | None, noise: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray, list[str]]:
    """Draw columns from 1 to 5, and the law with a normal error of 1% of its root mean square."""
    law, idle = POWER_LAWS[name], 2 if idle_columns is None else idle_columns
    true_columns = list(signature(law).parameters)
    names = [*true_columns, *(f"idle{number}" for number in range(1, idle + 1))]
    X = pd.DataFrame(rng.uniform(1, 5, (rows, len(names))), columns=names)
    exact = law(*X[true_columns].to_numpy().T)
    errors = noise / 100 * np.sqrt(np.mean(exact**2)) * rng.standard_normal(rows)
    return X, exact + errors, true_columns
