"""The language model on trained weights. A few of their activations are thousands of times the
median, which seeded weights do not show."""

import flow_models
import huggingface_hub
import numpy as np
import oracle
import pytest
import torch
import transformers
from places import OVERPAINT, SIMULATED

PUBLISHED = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPTIONS = ["a red fox asleep in deep snow, at dawn", "Two people on a bench. One of them reads."]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A Z-Image whose text encoder is SmolLM2, which has Qwen3's layers but for two norms."""
    try:
        files = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
        source = [huggingface_hub.hf_hub_download(PUBLISHED, name) for name in files][0]
    except Exception as error:
        pytest.skip(f"{PUBLISHED} cannot be had: {type(error).__name__}")
    source = source.removesuffix(files[0])
    model = transformers.AutoModel.from_pretrained(source, dtype=torch.float32)
    tokenizer = transformers.Qwen2Tokenizer.from_pretrained(
        source, chat_template=flow_models.CHAT_TEMPLATE
    )
    pipeline, folder = flow_models.z_image(model, tokenizer), tmp_path_factory.mktemp("trained")
    pipeline.save_config(folder)
    for name in ("scheduler", "tokenizer", "transformer", "vae"):
        getattr(pipeline, name).save_pretrained(folder / name)
    (folder / "text_encoder").symlink_to(source)
    return pipeline, folder


@torch.no_grad()
def states_of(pipeline):
    return [
        states.float() for states in pipeline._encode_prompt(list(CAPTIONS), max_sequence_length=32)
    ]


def worst_token_error(actual, expected):
    """One token's outliers would hide the others' errors in a norm over all of them."""
    return max(map(oracle.relative_error, torch.cat(actual), torch.cat(expected)))


@pytest.fixture(scope="module")
def expected(trained):
    pipeline = trained[0]
    ids = pipeline.tokenizer(CAPTIONS[0], return_tensors="pt").input_ids
    layers = pipeline.text_encoder(ids, output_hidden_states=True).hidden_states
    assert max(states.abs().max() / states.abs().median() for states in layers) > 2000
    return states_of(pipeline)


@pytest.fixture
def embed(overpaint, trained, tmp_path):
    def run(*flags, program=OVERPAINT):
        (tmp_path / "captions.txt").write_text("\n".join(CAPTIONS))
        flags += ("--prompts", "--model", trained[1], "--tokens", 32, "--output", "out")
        overpaint("embed", "captions.txt", *flags, program=program)
        saved = [
            np.load(path, allow_pickle=True).item() for path in sorted(tmp_path.glob("out/*.npy"))
        ]
        return [
            torch.tensor(each["prompt_embeds"][each["prompt_embeds_mask"] > 0]) for each in saved
        ]

    return run


@pytest.mark.parametrize(
    ("flags", "tolerance"),
    [(("--dtype=fp32",), 1e-4), (("--dtype=fp32", "--eager"), 1e-4), (("--dtype=int16",), 3e-3)],
    ids=["fp32", "eager", "int16"],
)
def test_the_states_are_those_of_transformers(embed, expected, flags, tolerance):
    assert worst_token_error(embed(*flags), expected) < tolerance


@pytest.mark.parametrize(
    ("dtype", "device"),
    [
        ("bf16", "cpu"),
        pytest.param("bf16", "cuda", marks=pytest.mark.sweep),
        pytest.param("fp16", "cuda", marks=pytest.mark.sweep),
    ],
)
def test_half_precision_is_about_as_close_as_in_transformers(
    embed, trained, expected, dtype, device
):
    pipeline = trained[0]
    exact = pipeline.text_encoder
    half = {"bf16": torch.bfloat16, "fp16": torch.float16}[dtype]
    pipeline.text_encoder = transformers.AutoModel.from_pretrained(
        trained[1] / "text_encoder", dtype=half
    )
    theirs = worst_token_error(states_of(pipeline), expected)
    pipeline.text_encoder = exact
    ours = embed(
        "--dtype", dtype, "--device", device, program=SIMULATED if device == "cuda" else OVERPAINT
    )
    assert worst_token_error(ours, expected) < 1.5 * theirs
