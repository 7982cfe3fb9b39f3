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


def assert_same_ids(probe, small_model, kind, texts):
    pipeline, folder = small_model(kind)
    for length in (77, 400):
        expected = pipeline.tokenizer(
            texts, padding="max_length", max_length=length, truncation=True
        )
        actual = probe.ask("tokenize", settings={"model": folder}, texts=texts, length=length)
        for text, ours, theirs in zip(texts, actual, expected.input_ids, strict=True):
            assert ours == theirs, text


@pytest.mark.parametrize("kind", ["sd1", "sd2"])
def test_accents_cjk_and_emoji(probe, small_model, kind):
    assert_same_ids(probe, small_model, kind, AWKWARD)


@pytest.mark.parametrize("kind", ["sd1", "sd2"])
def test_all_of_parti_prompts(probe, small_model, kind):
    rows = shared("parti/PartiPrompts.tsv").read_text().splitlines()[1:]
    assert len(rows) == 1632
    assert_same_ids(probe, small_model, kind, [row.split("\t")[0] for row in rows])
