"""A small seeded SAM. As a script, it saves the model in the folder that it is given."""

import sys

import torch
import transformers


@torch.no_grad()
def small():
    """Its grid of 8 patches is padded to fill windows of 3, and one layer is global."""
    sizes = {"image_size": 128, "patch_size": 16}
    vision = {"hidden_size": 24, "num_attention_heads": 3, "mlp_dim": 40, "num_hidden_layers": 3}
    vision |= {"window_size": 3, "global_attn_indexes": [1]}
    vision |= {"output_channels": 32, "num_pos_feats": 16}
    decoder = {"hidden_size": 32, "mlp_dim": 48, "num_attention_heads": 2}
    config = transformers.SamConfig(
        vision_config=sizes | vision,
        prompt_encoder_config=sizes | {"hidden_size": 32},
        mask_decoder_config=decoder | {"iou_head_hidden_dim": 20},
    )
    model = transformers.SamModel(config).eval()
    generator = torch.Generator().manual_seed(3)
    for name, weight in model.named_parameters():
        noise = torch.randn(weight.shape, generator=generator)
        if weight.dim() == 1:
            weight.copy_(0.1 * noise + ("norm" in name and name.endswith("weight")))
        else:
            is_table = "embed" in name and "projection" not in name or "token.w" in name
            weight.copy_(noise if is_table else noise / weight[0].numel() ** 0.5)
    return model.requires_grad_(False)


if __name__ == "__main__":
    small().save_pretrained(sys.argv[1])
