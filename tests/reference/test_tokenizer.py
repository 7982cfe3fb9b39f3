import pytest
from places import shared

AWKWARD = [
    "",
    "   ",
    "Café crème, naïve façade, ÅNGSTRÖM, Straße, İstanbul",
    "cafe\u0301 with a combining accent",
    "ΟΔΥΣΣΕΥΣ и Москва",
    "富士山の夕焼け、猫。 서울의 밤",
    "👩‍👩‍👧 🎨🖌️ 🇯🇵",
    "مرحبا שלום हिन्दी ไทย",
    "don't WE'LL it’s 'quoted'",
    "1024x768 ²½ ٣ Ⅷ",
    "wow!!! (really!) ...",
    "tabs\tand\r\nlines\u00a0no-break\u3000wide\u200bzero\x1fcontrol",
    "&amp; <b>tags</b> <|endoftext|> <|startoftext|>inside",
    "ｆｕｌｌｗｉｄｔｈ ﬁ ligature",
    "x" * 300,
]


@pytest.fixture(scope="module", params=["sd1", "sd2"])
def model(request, small_model, tmp_path_factory):
    """A pipeline, saved with the tokenizer.json that transformers writes."""
    pipeline, folder = small_model(request.param)[0], tmp_path_factory.mktemp("tokenizer")
    pipeline.save_pretrained(folder)
    return pipeline, folder


def assert_same_ids(probe, model, texts):
    pipeline, folder = model
    for length in (77, 400):
        expected = pipeline.tokenizer(
            texts, padding="max_length", max_length=length, truncation=True
        )
        actual = probe.ask("tokenize", settings={"model": folder}, texts=texts, length=length)
        for text, ours, theirs in zip(texts, actual, expected.input_ids, strict=True):
            assert ours == theirs, text


def test_accents_cjk_and_emoji(probe, model):
    assert_same_ids(probe, model, AWKWARD)


def test_all_of_parti_prompts(probe, model):
    rows = shared("parti/PartiPrompts.tsv").read_text().splitlines()[1:]
    assert len(rows) == 1632
    assert_same_ids(probe, model, [row.split("\t")[0] for row in rows])
