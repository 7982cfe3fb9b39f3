"""The published adapters in PyTorch, with the names that their files use."""

from collections import OrderedDict

from torch import nn


def conv(inputs, outputs):
    return nn.Conv2d(inputs, outputs, 3, padding=1)


def branch(inputs, width, activation):
    layers = [conv(inputs, width), activation, conv(width, width), activation, conv(width, width)]
    return nn.Sequential(*layers)


class Residual(nn.Module):
    def __init__(self, long, short=None, norm=None):
        super().__init__()
        self.long, self.short, self.norm = long, short or nn.Identity(), norm or nn.Identity()

    def forward(self, x):
        x = self.norm(x)
        return (self.long(x) + self.short(x)).relu()


def interposer():
    blocks = [Residual(branch(64, 64, nn.SiLU()), norm=nn.BatchNorm2d(64)) for _ in range(12)]
    head = Residual(branch(4, 64, nn.SiLU()), short=conv(4, 64))
    core = nn.Sequential(nn.Identity(), *blocks, nn.BatchNorm2d(64), nn.SiLU())
    return nn.Sequential(OrderedDict(head=head, core=core, tail=conv(64, 4)))


class OldInterposer(nn.Module):
    def __init__(self):
        super().__init__()
        leaky = nn.LeakyReLU(0.1)
        self.head_short, self.head_long = conv(4, 128), branch(4, 128, leaky)
        self.core = nn.Sequential(*[Residual(branch(128, 128, leaky)) for _ in range(3)])
        self.tail = nn.Sequential(nn.ReLU(), conv(128, 4))

    def forward(self, x):
        return self.tail(self.core((self.head_long(x) + self.head_short(x)).relu()))


def upscaler(scale=2):
    layers = [conv(4, 64), nn.ReLU(), nn.Upsample(scale_factor=scale), nn.ReLU()]
    for _ in range(16):
        layers += [conv(64, 64), nn.ReLU()]
    return nn.Sequential(OrderedDict(sequential=nn.Sequential(*layers, conv(64, 4))))
