"""Shows that the random programs and the random chains of tests/fusion have teeth: plants one fault at a time in
a scratch copy of the library, and fails unless they catch each.

    python3 tests/random/plant_faults.py [NAME_PART...]
    python3 tests/random/plant_faults.py --find     only checks that each still has its place
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ACTIONS = "400000"

# Each fault is text that occurs once in src/, and what it is replaced with.
FAULTS = {
    "ordering: a writer does not wait for readers": (
        "flags & USE_EXCLUDES ? state->readers.count : 0;",
        "0;",
    ),
    "ordering: a reader stands in for one that it does not follow": (
        "last->mark == found->mark",
        "true",
    ),
    "ordering: reused memory does not wait for its last owner": (
        "order_after(found, ref_command(users->items[i]), EDGE_ORDER);",
        "(void)found;",
    ),
    "ordering: a tile loses the part of each row that wraps around": (
        "(!rest || visit_tile(map, &wrapped, by))",
        "true",
    ),
    "coherence: a write leaves other copies valid": (
        "state->valid = UINT64_C(1)",
        "state->valid |= UINT64_C(1)",
    ),
    "coherence: a transfer does not wait for the writer": (
        "order_after(&move->found, ref_command(state->writer), EDGE_ORDER);",
        "",
    ),
    "coherence: an eviction drops the only copy": (
        "~(UINT64_C(1) << memory), NULL);",
        "~(UINT64_C(0) << memory), NULL);",
    ),
    "coherence: bytes that a failed command should have written stay readable": (
        "if (is_lost) interval_set_failure",
        "if (false) interval_set_failure",
    ),
    "replay: a prepared form is reused for other edges": (
        "if (!held->single_path &&",
        "if (false &&",
    ),
    "replay: an edge that is needed is dropped as implied": (
        "<< (i - nodes->edges[e]);",
        "<< (i - nodes->edges[e] - 1);",
    ),
    "replay: a sequence misses a changed value": (
        "was->args, call->count)",
        "was->args, call->count < 2 ? call->count : 2)",
    ),
    "replay: a footprint leaves out what its nodes write": (
        "(each->flags & ~reading) | TOUCHED",
        "(each->flags & USE_ADDRESS) | TOUCHED",
    ),
    "replay: a plan misses a changed value": (
        "stage_of[index]].has_changed = true;",
        "stage_of[index]].has_changed |= false;",
    ),
    "replay: a plan keeps the address of an evicted buffer": (
        "stretch->has_changed |= address != stretch->addresses[i];",
        "",
    ),
    "fusion: a write may overtake an earlier read": ("!a->touch.writes && !b->touch.writes", "!a->touch.writes"),
    "fusion: neighbouring work-items may overlap": ("llabs(first->step[next]) < extent", "false"),
    "fusion: accesses may step differently": ("first->step[next] != second->step[next]", "false"),
    "fusion: grid strides may differ": ("return !period || extent <= period;", "return true;"),
    "fusion: a loop is taken to end early": ("high[AXIS_LOOP + depth] = ends - 1;", "high[AXIS_LOOP + depth] = 0;"),
    "fusion: a guard is taken the wrong way": ("t->operands[0], !truth, room", "t->operands[0], truth, room"),
    "fusion: an index that wraps is taken as exact": ("in->values[of].quality == LANG_EXACT", "in->values[of].quality"),
    "fusion: a patch is not proved": ("step_check(form->fuser, step, form->nodes)", "FUSION_JOINED"),
    "fusion: a proof outlives a changed integer": ("operation_word(each, input->offset) & marked", "0"),
    "fusion: a proof ignores the integers in what is only read": ("(is_written || other->is_written)", "is_written"),
    "fusion: a proof outlives a changed address": (
        "mix(key, operation_word(each, given->offset)), given->size",
        "key, 0",
    ),
    "fusion: a tail may read what any work-item of a group wrote": ("a->is_by_others || ", ""),
    "fusion: registers outlive a patch": ("registers_hold(of, launches, chain) ?", "true ?"),
    "fusion: a run takes a launch that has outgrown it": ("step->launch->launch.group[0]))", "LANG_RUN_ITEMS))"),
    "fusion: the plain form misses a patch": ("= STALE_PLAIN | STALE_FUSED;", "= STALE_FUSED;"),
    "fusion: a fused launch follows only its first's edges": ("earlier == i ||", "node > step->first ||"),
    "fusion: a fused launch runs again in its turn": ("chain_role_of(owner, node) == ROLE_FUSED", "false"),
    "fusion: a chain starts before what its later launches need": ("if (before < first &&", "if (false &&"),
    "fusion: a temporary is dropped though it outlasts its chain": ("first + span >= count", "false"),
    "fusion: a temporary's tile is given away early": (
        "free_from[slot] = first + span + 1;",
        "free_from[slot] = 0;",
    ),
    "fusion: a pointer's life ends at its second use": (
        "uint32_t last = count - 1;",
        "uint32_t last = first + 1 < count ? first + 1 : first;",
    ),
    "ordering: a recycled buffer's memory forgets its last users": ("buffer, buffer->users);", "buffer, false);"),
    "spans: a sequence drops what has not been released": ("if (buffers[i].is_released) life_end", "life_end"),
    "spans: a discard of part of a buffer ends its life": ("of->region.size != of->buffer->size ||", ""),
    "spans: a life ends at its second use": (
        "    current->last = node;",
        "if (current->last <= current->first) current->last = node;",
    ),
    "spans: a life goes on in another batch": ("if (!from || from->batch != open)", "if (!from)"),
    "spans: a plan drops what the caller still holds": (
        "buffer->is_unseen && !lives[i].is_input && lives[i].uses == buffer->keepers",
        "buffer && !lives[i].is_input",
    ),
}


def run(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False, **options)


def must(*command):
    result = run(*command)
    if result.returncode:
        sys.exit(result.stdout)


def first_problem(copy, actions, name):
    """Builds the copy and runs random programs, or random chains. Gives what they found, or None."""
    must("cmake", "--build", copy / "build", "--target", "test_random", "test_fusion", "--parallel", "2")
    environment = {**os.environ, "SLUICE_TEST_DEVICE": "cpu:1", "SLUICE_CACHE_DIR": str(copy / "cache")}
    simulated = {"SLUICE_TEST_DEVICE": "simulated:0", "LD_LIBRARY_PATH": str(copy / "build/tests/simulated")}
    if name.startswith("spans"):  # only the simulated back end destroys a temporary's bytes
        environment |= simulated
    if name.startswith("fusion"):
        chains = [copy / "build/tests/fusion/test_fusion", "random_*"]
        environment["SLUICE_TEST_CHAINS"] = str(int(actions) // 200)
        result = run(*chains, env=environment)
        environment |= simulated
        result = result if result.returncode else run(*chains, env=environment)
    else:
        result = run(copy / "build/tests/random/test_random", "--actions", actions, "--shrink", "0", env=environment)
    if result.returncode == 0:
        return None
    lines = result.stdout.splitlines()
    seeds = [line for line in lines if line.startswith("seed ")]
    if not seeds:
        sys.exit(result.stdout)
    problem = lines[lines.index(seeds[-1]) + 1 :] or [f"it ended with status {result.returncode}"]
    return f"{seeds[-1]}: {problem[0][:100]}"


def file_with(copy, right):
    found = [path for path in (copy / "src").rglob("*.[ch]") for _ in range(path.read_text().count(right))]
    if len(found) != 1:
        sys.exit(f"src/ has {right!r} {len(found)} times, not once: bring the fault up to date")
    return found[0]


def main(wanted):
    if wanted == ["--find"]:
        for right, _ in FAULTS.values():
            file_with(ROOT, right)
        return 0
    missed = 0
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder) / "sluice"
        shutil.copytree(ROOT, copy, ignore=lambda at, names: [n for n in names if at == str(ROOT) and is_made(n)])
        files = {name: file_with(copy, right) for name, (right, _) in FAULTS.items()}
        options = ["-DSLUICE_BENCH=OFF", "-DSLUICE_MPI=OFF", "-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_FLAGS_DEBUG=-Og"]
        must("cmake", "-S", copy, "-B", copy / "build", *options)
        if problem := first_problem(copy, "60000", "") or first_problem(copy, "60000", "fusion"):
            sys.exit(f"with no fault planted: {problem}")
        for name, (right, wrong) in FAULTS.items():
            if wanted and not any(part in name for part in wanted):
                continue
            original = files[name].read_text()
            files[name].write_text(original.replace(right, wrong))
            problem = first_problem(copy, ACTIONS, name)
            print(f"caught  {name}\n        {problem}" if problem else f"MISSED  {name}", flush=True)
            missed += not problem
            files[name].write_text(original)
    return 1 if missed else 0


def is_made(name):
    return name.startswith(("build", "."))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
