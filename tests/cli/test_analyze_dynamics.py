"""`analyze msd`, `fs` and `alpha2`."""

import numpy as np
import pytest
from analysis_support import analyze, dump_frame, edges, refused, wrap
from numpy.testing import assert_allclose

BOX = edges(6, 7, 8, 1, -2, 0.5)


def walks(frames, count=20, seed=1):
    """Unwrapped paths whose centre stays where it is."""
    paths = np.random.default_rng(seed).normal(size=(frames, count, 3)).cumsum(axis=0) * 0.4
    return paths - paths.mean(axis=1, keepdims=True)


def write(work, steps, paths, boxes=None, *, images=True, dt=None, **columns):
    text = ""
    for step, path, box in zip(steps, paths, boxes or [BOX] * len(paths), strict=True):
        positions, counts = wrap(box, path)
        counted = {"ix_iy_iz": counts} if images else {}
        text += dump_frame(step, box, positions, time=dt and dt * step, **counted, **columns)
    work.write(text, "a.dump")


def msd_over(paths, pairs):
    return np.mean([((paths[last] - paths[first]) ** 2).sum(axis=-1) for first, last in pairs])


@pytest.mark.parametrize("images", [True, False])
def test_each_function_equals_its_definition_over_all_origins(work, images):
    paths, types = walks(30), np.arange(20) % 2 + 1
    masses = 3.0 * types
    paths -= np.average(paths, axis=1, weights=masses)[:, None]
    drifting = paths + np.arange(30)[:, None, None] * [0.3, 0, -0.2]
    write(work, range(0, 300, 10), drifting, images=images, type=types, mass=masses)
    msd = analyze(work, "msd", "a.dump", "--dt", 0.5)
    assert ("no image counts" in work.stderr) != images
    fs = analyze(work, "fs", "a.dump", "--q", "2,0.7", "--threads", 2)
    alpha2 = analyze(work, "alpha2", "a.dump")
    assert "counted in steps" in work.stderr

    assert_allclose(msd["time"], 5 * np.arange(1, 30))
    assert list(msd["origins"]) == list(range(29, 0, -1))
    for lag in range(1, 30):
        moves = paths[lag:] - paths[:-lag]
        squares = (moves**2).sum(axis=-1)
        assert msd["msd"][lag - 1] == pytest.approx(squares.mean())
        for name, wavenumber in [(1, 2), (2, 0.7)]:
            own = squares[:, types == name]
            assert msd[f"msd_{name}"][lag - 1] == pytest.approx(own.mean())
            cosines = np.cos(wavenumber * moves[:, types == name])
            assert fs[f"fs_{name}"][lag - 1] == pytest.approx(cosines.mean())
            kurtosis = 3 / 5 * (own**2).mean() / own.mean() ** 2
            assert alpha2[f"alpha2_{name}"][lag - 1] == pytest.approx(kurtosis - 1)


def test_equal_speeds_in_a_plane_give_the_analytic_curves(work):
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    velocities = np.c_[np.cos(angles), np.sin(angles), np.zeros(24)]
    write(work, range(4), [step * velocities for step in range(4)], [edges(5, 5, 1)] * 4, dt=1)
    assert_allclose(analyze(work, "msd", "a.dump")["msd"], [1, 4, 9])
    assert_allclose(analyze(work, "msd", "a.dump", "--axes", "y")["msd"], [0.5, 2, 4.5])
    assert_allclose(analyze(work, "alpha2", "a.dump")["alpha2"], -0.5)
    bessel = [0.7651976866, 0.2238907791, -0.2600519549]
    assert_allclose(analyze(work, "fs", "a.dump", "--q", 1)["fs"], bessel)


def test_drift_stays_only_when_asked(work):
    write(work, range(3), [np.eye(3) + step for step in range(3)])
    assert_allclose(analyze(work, "msd", "a.dump")["msd"], 0, atol=1e-20)
    assert_allclose(analyze(work, "msd", "a.dump", "--keep-drift")["msd"], [3, 12])


def test_origins_thin_out_as_the_lag_grows(work):
    paths = walks(41, count=3)
    write(work, range(41), paths)
    table = analyze(work, "msd", "a.dump", "--lags", 4)
    strides = {1: 1, 2: 1, 3: 1, 4: 1, 6: 2, 8: 2, 12: 4, 16: 4, 24: 8, 32: 8}
    assert list(table["time"]) == list(strides)
    for (lag, stride), found in zip(strides.items(), table["msd"], strict=True):
        pairs = [(first, first + lag) for first in range(0, 41 - lag, stride)]
        assert found == pytest.approx(msd_over(paths, pairs))


@pytest.mark.parametrize(
    ("block", "last", "first"), [(16, 48, 0), (20, 44, 0), (16, 16, 0), (16, 64, 3)]
)
def test_logarithmic_blocks_are_averaged_over_their_starts(work, block, last, first):
    offsets = [offset for offset in (0, 1, 2, 4, 8, 16) if offset < block]
    steps = [step for step in range(last + 1) if step % block in offsets]
    paths = walks(last + 1)
    write(work, [123_457 + step for step in steps], paths[steps], dt=0.004)
    table = analyze(work, "msd", "a.dump", "--first", first)
    lags = offsets[1:] + list(range(block, last + 1 - block * (first > 0), block))
    assert_allclose(table["time"], 0.004 * np.array(lags), rtol=0.02)
    for lag, found in zip(lags, table["msd"], strict=True):
        pairs = [
            (start, start + lag) for start in range(block * (first > 0), last + 1 - lag, block)
        ]
        assert found == pytest.approx(msd_over(paths, pairs))


def test_missing_repeated_and_odd_frames_spoil_no_lag(work):
    steps = [3, 10, 20, 30, 30, 40, 60, 70, 80, 84]
    paths = walks(85)
    write(work, steps, paths[steps])
    table = analyze(work, "msd", "a.dump")
    assert "2 of 10 frames" in work.stderr
    for lag, found in zip(range(10, 80, 10), table["msd"], strict=True):
        pairs = [(step, step + lag) for step in range(10, 80, 10) if {step, step + lag} <= {*steps}]
        assert found == pytest.approx(msd_over(paths, pairs))


def test_no_lag_spans_two_runs_in_one_file(work):
    paths = walks(6)
    write(work, [0, 1, 2, 0, 1, 2], paths)
    expected = [
        msd_over(paths, [(0, 1), (1, 2), (3, 4), (4, 5)]),
        msd_over(paths, [(0, 2), (3, 5)]),
    ]
    assert_allclose(analyze(work, "msd", "a.dump")["msd"], expected)


def sheared(times, rate):
    """Particles with steady velocities of their own in a shear flow, in boxes that flip."""
    random = np.random.default_rng(5)
    start, own = random.uniform(-3, 3, (20, 3)), random.normal(size=(20, 3)) * 0.3
    own -= own.mean(axis=0)
    paths = np.array([start + time * own for time in times])
    paths[..., 0] += [rate * time * (start[:, 1] + time * own[:, 1] / 2) for time in times]
    boxes = [edges(6, 8, 7, (8 * rate * time + 3) % 6 - 3) for time in times]
    return paths, boxes, (own**2).sum(axis=1).mean()


@pytest.mark.parametrize("images", [True, False])
def test_shear_flow_is_removed_through_flips_of_the_tilt(work, images):
    paths, boxes, speed_squared = sheared(range(25), rate=0.17)
    write(work, range(25), paths, boxes, images=images)
    table = analyze(work, "msd", "a.dump")
    assert_allclose(table["msd"], speed_squared * table["time"] ** 2)


def test_the_stored_strain_tells_many_flips_between_two_frames(work):
    import gsd.hoomd

    paths, boxes, speed_squared = sheared(range(5), rate=1.3)
    with gsd.hoomd.open(work / "a.gsd", "w") as file:
        for time, (path, box) in enumerate(zip(paths, boxes, strict=True)):
            frame = gsd.hoomd.Frame()
            frame.configuration.box = [6, 8, 7, box[1, 0] / 8, 0, 0]
            frame.particles.N = len(path)
            frame.particles.position, frame.particles.image = wrap(box, path)
            frame.log = {"time": np.array([float(time)]), "strain": np.array([1.3 * time])}
            file.append(frame)
    table = analyze(work, "msd", "a.gsd")
    assert_allclose(table["msd"], speed_squared * np.arange(1, 5) ** 2, rtol=1e-5)


def test_a_breathing_box_moves_nothing_however_far_away(work):
    fractions = np.random.default_rng(6).uniform(-50, 50, (10, 3))
    boxes = [BOX * scale for scale in (1, 1.1, 0.9, [1, 1.2, 0.8])]
    write(work, range(4), [fractions @ box for box in boxes], boxes)
    assert_allclose(analyze(work, "msd", "a.dump", "--keep-drift")["msd"], 0, atol=1e-20)


def test_an_open_box_that_is_fitted_around_the_particles_takes_no_motion_away(work):
    frames = [
        dump_frame(step, edges(4, 4, 2 * step), np.eye(3) * [1, 1, step], periodic="pp pp ss")
        for step in (1, 2, 3)
    ]
    work.write("".join(frames), "a.dump")
    assert_allclose(analyze(work, "msd", "a.dump", "--keep-drift")["msd"], [1 / 3, 4 / 3])


def test_a_run_without_forces_spreads_as_its_temperature_says(work):
    work.run("pair.0.epsilon=0", "stage.0.dt=0.1", "stage.0.steps=60", "output.frames_every=10")
    table = analyze(work, "msd", "melt.out/frames.gsd", "--dt", 0.1)
    assert "image counts" not in work.stderr
    assert_allclose(table["msd"], 3 * 1.44 * 255 / 256 * np.arange(1, 7) ** 2, rtol=1e-5)


def write_gsd(work, paths, ids):
    import gsd.hoomd

    with gsd.hoomd.open(work / "a.gsd", "w") as file:
        for step, path in enumerate(paths):
            frame = gsd.hoomd.Frame()
            frame.configuration.step, frame.configuration.box = step, [50, 50, 50, 0, 0, 0]
            frame.particles.N, frame.particles.position = len(path), path
            frame.log["particles/id"] = np.array(ids)
            file.append(frame)


def test_a_jump_across_the_box_with_stale_image_counts_draws_a_warning(work):
    box, start = edges(10, 10, 10), np.array([[4.9, 0, 1], [0, 0, 0]])
    for crossings in (0, 1):
        images = np.array([[crossings, 0, 0], [0, 0, 0]])
        before = dump_frame(0, box, start, ix_iy_iz=0 * images)
        work.write(before + dump_frame(1, box, start * [-1, 1, 1], ix_iy_iz=images), "a.dump")
        analyze(work, "msd", "a.dump")
        assert ("no image count changes" in work.stderr) == (crossings == 0)


def test_a_subset_and_a_single_particle_keep_their_drift(work):
    paths = [np.eye(3) + step for step in range(3)]
    write_gsd(work, paths, ids=[2, 5, 9])
    assert_allclose(analyze(work, "msd", "a.gsd")["msd"], [3, 12])
    assert "a subset" in work.stderr
    write(work, range(3), [path[:1] for path in paths])
    assert_allclose(analyze(work, "msd", "a.dump")["msd"], [3, 12])
    assert "one particle" in work.stderr
    write_gsd(work, paths, ids=[1, 2, 3])
    assert_allclose(analyze(work, "msd", "a.gsd")["msd"], 0, atol=1e-20)


@pytest.mark.parametrize("count", [99, 100])
def test_subtracting_the_drift_of_few_particles_draws_a_warning(work, count):
    write(work, range(2), walks(2, count))
    analyze(work, "msd", "a.dump")
    assert ("--keep-drift" in work.stderr) == (count < 100)


def test_rows_with_no_ids_are_doubted_and_refused_if_their_types_move(work):
    def write_types(*orders):
        frames = [dump_frame(step, BOX, np.eye(3), type=order) for step, order in enumerate(orders)]
        work.write("".join(frames).replace("ATOMS id", "ATOMS c_rank"), "a.dump")

    write_types([1, 2, 2], [1, 2, 2])
    analyze(work, "msd", "a.dump")
    assert "no id column" in work.stderr
    write_types([1, 2, 2], [2, 1, 2])
    assert "frame 1: the types are not in the order" in refused(work, "msd", "a.dump")


def test_a_named_stage_is_picked_by_its_number_and_mixing_stages_draws_a_warning(work):
    paths = walks(6)
    text = ""
    for path, stage in zip(paths, np.repeat(["warm", "hold", "cool"], 2), strict=True):
        text += f"20\nProperties=species:S:1:pos:R:3 warpstep_stage={stage}\n"
        text += "".join(f"A {x} {y} {z}\n" for x, y, z in path)
    work.write(text, "a.xyz")
    table = analyze(work, "msd", "a.xyz", "--stage", 1)
    assert_allclose(table["msd"], [msd_over(paths, [(2, 3)])], rtol=1e-5)
    assert "It has warm, hold, cool" in refused(work, "msd", "a.xyz", "--stage", 3)
    analyze(work, "msd", "a.xyz")
    assert "warning: Frames of 3 stages" in work.stderr


def test_bad_input_is_refused_by_its_cause(work):
    write(work, range(3), walks(3), type=np.arange(20) % 2 + 1)
    assert "one for each type: 1, 2" in refused(work, "fs", "a.dump", "--q", "1,2,3")
    assert "letters of xyz" in refused(work, "msd", "a.dump", "--axes", "q")
    write(work, range(2), [np.eye(3), np.eye(3)[:2]])
    assert "frame 1: the particles are not those" in refused(work, "msd", "a.dump")
