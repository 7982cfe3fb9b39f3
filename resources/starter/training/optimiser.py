"""Muon for matrices and kernels, AdamW for the rest, over a budget of processor time."""

import time
from collections.abc import Callable, Iterable

import torch

# Autocast is a gain only where the processor multiplies bf16 itself.
HAS_BF16 = torch.cpu._is_avx512_bf16_supported()


def orthogonalise(update: torch.Tensor) -> torch.Tensor:
    """Five Newton-Schulz iterations towards the nearest semi-orthogonal matrix."""
    tall = update.size(0) > update.size(1)
    x = (update.T if tall else update).to(torch.bfloat16 if HAS_BF16 else torch.float32)
    x = x / (x.norm() + 1e-7)
    for _ in range(5):
        gram = x @ x.T
        x = 3.4445 * x + (-4.7750 * gram + 2.0315 * gram @ gram) @ x
    return torch.as_tensor(x.T if tall else x, dtype=torch.float32)


def minimise(
    loss_at: Callable[[float], torch.Tensor],
    named_parameters: Iterable[tuple[str, torch.nn.Parameter]],
    rate: float,
    core_minutes: float,
) -> None:
    """Calls `loss_at(share of the time spent)` and descends until the time is up."""
    momenta: dict[torch.nn.Parameter, torch.Tensor] = {}
    others = []
    for name, parameter in named_parameters:
        if parameter.ndim > 1 and min(parameter.shape[:2]) > 8 and "embeddings" not in name:
            momenta[parameter] = torch.zeros_like(parameter)
        else:
            others.append(parameter)
    adam = torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0, fused=True)
    start, step, recent = time.process_time(), 0, 0.0
    while (spent := (time.process_time() - start) / (60 * core_minutes)) < 1:
        step += 1
        current_rate = rate * min(step / 40, 1, (1 - spent) / 0.6)
        with torch.autocast("cpu", enabled=HAS_BF16):
            loss = loss_at(spent)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_([*momenta, *others], 1.0)
        adam.param_groups[0]["lr"] = current_rate
        adam.step()
        adam.zero_grad()
        with torch.no_grad():
            for parameter, momentum in momenta.items():
                if parameter.grad is None:
                    continue
                momentum.lerp_(parameter.grad, 0.05)
                update = orthogonalise(parameter.grad.lerp(momentum, 0.95).flatten(1))
                size = current_rate * 0.2 * max(update.shape) ** 0.5
                parameter.mul_(1 - current_rate * 0.02).sub_(update.view(parameter.shape) * size)
                parameter.grad = None
        recent += loss.item() / 100
        if step % 100 == 0:
            print(f"step {step}, {spent:.0%} of the time, loss {recent:.4f}", flush=True)
            recent = 0.0
