"""Times `overpaint embed` beside transformers at SDXL's size, or at a million captions."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS), str(TESTS / "reference")]

import numpy as np  # noqa: E402
import oracle  # noqa: E402
import seeded  # noqa: E402
import torch  # noqa: E402
from places import OVERPAINT, shared  # noqa: E402

BATCH = 16
ROUNDS = 3


def parti_prompts():
    with shared("parti/PartiPrompts.tsv").open() as file:
        return list(dict.fromkeys(row["Prompt"] for row in csv.DictReader(file, delimiter="\t")))


def run_embed(*flags):
    """The report, with the whole command's seconds and its peak memory."""
    start = time.perf_counter()
    command = [OVERPAINT, "embed", "--json", "--device", "cpu", *flags]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    report = json.loads(result.stdout)
    peak = max(stage["host_memory"]["peak"] for stage in report["stages"].values())
    return report | {"wall": time.perf_counter() - start, "peak": peak}


@torch.inference_mode()
def run_transformers(pipeline, captions, batch, folder):
    """Captions a second, after a warm-up, and their states."""

    def encode(texts):
        states = []
        for encoder, tokenizer in oracle.text_encoders(pipeline):
            ids = tokenizer(
                texts, padding="max_length", truncation=True, return_tensors="pt"
            ).input_ids
            result = encoder(ids, output_hidden_states=True)
            states.append(result.hidden_states[-2])
        joined = torch.cat(states, -1).float()
        for number, (first, second) in enumerate(
            zip(joined, result.text_embeds.float(), strict=True)
        ):
            np.save(
                folder / f"{number}.npy",
                {"prompt_embeds": first.numpy(), "pooled_prompt_embeds": second.numpy()},
            )
        return joined

    encode(captions[:batch])
    start = time.perf_counter()
    states = [encode(captions[at : at + batch]) for at in range(0, len(captions), batch)]
    return len(captions) / (time.perf_counter() - start), torch.cat(states)


def against_transformers(count, scratch):
    parts = seeded.full_size_encoders("sdxl") | {"unet": seeded.xl_unet(2048, 6, 1280)}
    pipeline = seeded.small("sdxl", **parts)
    pipeline.to(torch.float16).save_pretrained(scratch / "model")
    captions = parti_prompts()[::7][:count]
    (scratch / "prompts.txt").write_text("\n".join(captions))
    loop, truth = run_transformers(pipeline.to(torch.float32), captions[:BATCH], 1, scratch)
    flags = "--prompts", scratch / "prompts.txt", "--model", scratch / "model", "--threads", "2"
    speeds = []
    for turn in range(ROUNDS):
        report = run_embed(*flags, "--output", scratch / f"out{turn}")
        dtype = report["components"][0]["dtype"]
        pipeline.to(torch.bfloat16 if dtype == "bf16" else torch.float32)
        batched, theirs = run_transformers(pipeline, captions, BATCH, scratch)
        speeds.append([count / (report["seconds"] - report["stages"]["load"]["seconds"]), batched])
    ours, batched = np.median(speeds, axis=0)
    files = sorted((scratch / "out0").iterdir())[:BATCH]
    states = np.stack([np.load(path, allow_pickle=True).item()["prompt_embeds"] for path in files])
    errors = [oracle.relative_error(x, truth) for x in (torch.from_numpy(states), theirs[:BATCH])]

    print(f"Captions a second, loading apart: {count} distinct ones, median of {ROUNDS} turns each")
    print(f"Overpaint, {dtype}: {ours:.2f}, error {errors[0]:.2e}")
    print(f"transformers, fp32, one at a time: {loop:.2f}, ratio {ours / loop:.2f}")
    print(
        f"transformers, {pipeline.text_encoder.dtype}, in batches: {batched:.2f}, "
        f"error {errors[1]:.2e}, ratio {ours / batched:.2f}"
    )


def at_scale(scratch):
    encoder = seeded.clip(4, 1, "quick_gelu", layers=1)
    pipeline = seeded.small("sd1", text_encoder=encoder, unet=seeded.unet(cross_attention_dim=4))
    pipeline.save_pretrained(scratch / "model")
    prompts = parti_prompts()
    for count in (100_000, 1_000_000):
        folder = scratch / str(count)
        names = [f"{number // 1000}/{number}" for number in range(count)]
        for number, name in enumerate(names):
            if number % 1000 == 0:
                (folder / name).parent.mkdir(parents=True)
            (folder / f"{name}.txt").write_text(f"{number} {prompts[number % len(prompts)]}")
        (folder / "list").write_text("".join(f"{name}.png\n" for name in names))
        # So small an encoder has no work for a second thread, and reading and writing have.
        flags = "--model", scratch / "model", "--threads", "1", "--output", scratch / f"out{count}"
        first, again = (run_embed(folder / "list", *flags) for _ in range(2))
        assert (first["written"], again["written"]) == (count, 0)
        print(
            f"{count:9,} captions: {first['wall']:.1f} s, "
            f"peak {first['peak'] / 1e6:.0f} MB; again {again['wall']:.1f} s",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="./dev bench embed", description=__doc__)
    parser.add_argument(
        "--million", action="store_true", help="a tiny encoder; takes 10 GB of disk"
    )
    parser.add_argument("--count", type=int, default=48)
    options = parser.parse_args()
    torch.set_num_threads(2)
    with tempfile.TemporaryDirectory() as directory:
        at_scale(Path(directory)) if options.million else against_transformers(
            options.count, Path(directory)
        )
