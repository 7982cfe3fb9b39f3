"""The built-in tokenizer of the flow families, against Qwen3's published one."""

import gzip
import random
import shutil
import unicodedata

import flow_models
import pytest
import transformers
from places import shared
from test_tokenizer import AWKWARD


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    source, folder = shared("invokeai-qwen-tokenizer"), tmp_path_factory.mktemp("tokenizer")
    shutil.copyfile(source / "tokenizer_config.json", folder / "tokenizer_config.json")
    (folder / "tokenizer.json").write_bytes(
        gzip.decompress((source / "tokenizer.json.gz").read_bytes())
    )
    return transformers.AutoTokenizer.from_pretrained(folder)


@pytest.fixture
def assert_same_ids(probe, flow_model, published):
    def compare(texts):
        actual = probe.ask("tokenize", settings={"model": flow_model("z_image")[1]}, texts=texts)
        for text, ours, theirs in zip(texts, actual, published(texts).input_ids, strict=True):
            assert ours == theirs, ascii(text)

    return compare


def test_awkward_texts(assert_same_ids):
    assert_same_ids(
        [*AWKWARD, "\ufeffa", "a\0b", "<think>x</think><|im_end|><|im_", "a \n\n  b  \r\n"]
    )


def test_all_of_parti_prompts(assert_same_ids):
    rows = shared("parti/PartiPrompts.tsv").read_text().splitlines()[1:]
    assert_same_ids([row.split("\t")[0] for row in rows])


def test_random_unicode(assert_same_ids):
    everything = [
        c for c in map(chr, range(0x30000)) if unicodedata.category(c) not in ("Cs", "Cn")
    ]
    groups = [
        everything,
        everything[:400],
        everything[:3000],
        " \n\t\r'sStTlL0",
        flow_models.ADDED_TOKENS.split(),
    ]
    draw = random.Random(0)
    assert_same_ids(
        [
            "".join(draw.choice(draw.choice(groups)) for _ in range(draw.randrange(40)))
            for _ in range(5000)
        ]
    )


@pytest.mark.parametrize("thinking", [True, False])
def test_the_other_tests_have_the_published_chat_template(published, thinking):
    turns = [{"role": "user", "content": "a fox"}]
    options = {"add_generation_prompt": True, "enable_thinking": thinking}
    ours, theirs = (
        each.apply_chat_template(turns, **options) for each in (flow_models.tokenizer(), published)
    )
    assert ours.input_ids == theirs.input_ids
