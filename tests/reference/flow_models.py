"""Small diffusers pipelines of the flow families, with seeded weights and Qwen's real tokenizer."""

import functools

import diffusers
import seeded
import torch
import transformers
from places import ROOT
from transformers.convert_slow_tokenizer import bytes_to_unicode

FAMILIES = ["klein", "z_image", "qwen", "krea"]
TITLES = {"klein": "FLUX.2 klein", "z_image": "Z-Image", "qwen": "Qwen-Image 2.1", "krea": "Krea 2"}
TEXT_WIDTH = 32

ADDED_TOKENS = """<|endoftext|> <|im_start|> <|im_end|> <|object_ref_start|> <|object_ref_end|>
<|box_start|> <|box_end|> <|quad_start|> <|quad_end|> <|vision_start|> <|vision_end|> <|vision_pad|>
<|image_pad|> <|video_pad|> <tool_call> </tool_call> <|fim_prefix|> <|fim_middle|> <|fim_suffix|>
<|fim_pad|> <|repo_name|> <|file_sep|> <tool_response> </tool_response> <think> </think>"""
# test_qwen_tokenizer.py compares this with Qwen3's own template.
CHAT_TEMPLATE = (
    "{% for turn in messages %}{{ '<|im_start|>' + turn.role + '\\n' }}"
    "{{ turn.content if turn.content is string else turn.content[0].text }}"
    "{{ '<|im_end|>\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}"
    "{% if enable_thinking is false %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}{% endif %}"
)
DYNAMIC = {"use_dynamic_shifting": True}


@functools.cache
def tokenizer():
    lines = (ROOT / "resources/qwen/merges.txt").read_text().splitlines()
    merges = [tuple(line.split(" ")) for line in lines if not line.startswith("#version")]
    symbols = [*bytes_to_unicode().values(), *map("".join, merges)]
    vocabulary = {symbol: number for number, symbol in enumerate(symbols)}
    made = transformers.Qwen2Tokenizer(vocabulary, merges, chat_template=CHAT_TEMPLATE)
    made.add_tokens(ADDED_TOKENS.split(), special_tokens=True)
    return made


def text_config(**changes):
    return {
        "hidden_size": TEXT_WIDTH,
        "intermediate_size": 40,
        "num_hidden_layers": 36,
        "num_attention_heads": 2,
        "num_key_value_heads": 1,
        "head_dim": 128,
        "vocab_size": 151936,
    } | changes


def language_model():
    config = transformers.Qwen3Config(**text_config(rope_theta=1e6, tie_word_embeddings=True))
    return transformers.Qwen3ForCausalLM(config)


def vision_language_model():
    rope = {"rope_type": "default", "rope_theta": 5e6, "mrope_section": [24, 20, 20]}
    vision = {"hidden_size": 128, "intermediate_size": 24, "out_hidden_size": TEXT_WIDTH}
    config = transformers.Qwen3VLConfig(
        text_config=text_config(rope_parameters=rope),
        vision_config=vision | {"num_position_embeddings": 25},
        tie_word_embeddings=True,
    )
    return transformers.Qwen3VLForConditionalGeneration(config)


def processor():
    half = [0.5] * 3
    pictures = transformers.Qwen2VLImageProcessor(
        patch_size=16,
        image_mean=half,
        image_std=half,
        size={"shortest_edge": 32**2, "longest_edge": 4096**2},
    )
    videos = transformers.Qwen3VLVideoProcessor()
    return transformers.Qwen3VLProcessor(pictures, tokenizer(), videos, CHAT_TEMPLATE)


def kl_vae(kind, **options):
    return kind(
        block_out_channels=(32, 32, 32, 64),
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        layers_per_block=1,
        **options,
    )


def klein():
    vae = kl_vae(diffusers.AutoencoderKLFlux2)
    vae.bn.running_mean.uniform_(-0.5, 0.5)
    vae.bn.running_var.uniform_(0.5, 2)
    return diffusers.Flux2KleinPipeline(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(**DYNAMIC),
        vae=vae,
        text_encoder=language_model(),
        tokenizer=tokenizer(),
        transformer=diffusers.Flux2Transformer2DModel(
            num_layers=2,
            num_single_layers=2,
            num_attention_heads=2,
            joint_attention_dim=3 * TEXT_WIDTH,
            mlp_ratio=0.75,
            guidance_embeds=False,
        ),
    )


def z_image(text_encoder=None, text_tokenizer=None):
    text_encoder = text_encoder or language_model().model
    return diffusers.ZImagePipeline(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(shift=6.0),
        vae=kl_vae(
            diffusers.AutoencoderKL,
            latent_channels=16,
            scaling_factor=0.3611,
            shift_factor=0.1159,
            use_quant_conv=False,
            use_post_quant_conv=False,
        ),
        text_encoder=text_encoder,
        tokenizer=text_tokenizer or tokenizer(),
        transformer=diffusers.ZImageTransformer2DModel(
            dim=384,
            n_heads=3,
            n_kv_heads=3,
            n_layers=2,
            n_refiner_layers=1,
            cap_feat_dim=text_encoder.config.hidden_size,
        ),
    )


def qwen():
    return diffusers.QwenImage21Pipeline(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(
            max_shift=0.9, max_image_seq_len=8192, shift_terminal=0.02, **DYNAMIC
        ),
        vae=diffusers.AutoencoderKLQwenImage21(base_dim=8, decoder_base_dim=12, num_res_blocks=1),
        text_encoder=vision_language_model(),
        processor=processor(),
        transformer=diffusers.QwenImage21Transformer2DModel(
            num_layers=2, num_attention_heads=2, context_in_dim=TEXT_WIDTH, mlp_ratio=1
        ),
    )


def krea():
    return diffusers.Krea2Pipeline(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(max_image_seq_len=6400, **DYNAMIC),
        vae=diffusers.AutoencoderKLQwenImage(base_dim=8),
        text_encoder=vision_language_model().model,
        tokenizer=tokenizer(),
        transformer=diffusers.Krea2Transformer2DModel(
            num_layers=2,
            num_attention_heads=2,
            num_key_value_heads=1,
            intermediate_size=72,
            text_hidden_dim=TEXT_WIDTH,
            text_num_attention_heads=2,
            text_num_key_value_heads=2,
            text_intermediate_size=48,
            num_layerwise_text_blocks=1,
            num_refiner_text_blocks=1,
        ),
    )


@torch.no_grad()
def small(family):
    """The base model of a family."""
    torch.manual_seed(0)
    pipeline = {"klein": klein, "z_image": z_image, "qwen": qwen, "krea": krea}[family]()
    generator = torch.Generator().manual_seed(1)
    for network in (pipeline.text_encoder, pipeline.transformer, pipeline.vae):
        seeded.randomise(network, generator)
    # A clipped pixel would hide a difference.
    pipeline.vae.decoder.conv_out.weight /= 2
    # Qwen-Image's text reaches the picture through nothing but attention, behind a small gate.
    for block in pipeline.transformer.transformer_blocks if family == "qwen" else []:
        block.attn.to_out[0].weight *= 4
    pipeline.set_progress_bar_config(disable=True)
    return pipeline


def save(pipeline, folder):
    """Saves the networks in shards, and no tokenizer, since the built-in one is the same."""
    pipeline.save_config(folder)
    pipeline.scheduler.save_pretrained(folder / "scheduler")
    for name in ("text_encoder", "transformer", "vae"):
        getattr(pipeline, name).save_pretrained(folder / name, max_shard_size="8MB")
    # No pipeline reads the logits, which would take most of a test's time.
    if hasattr(pipeline.text_encoder, "lm_head"):
        pipeline.text_encoder.lm_head.forward = lambda states: states
    return folder
