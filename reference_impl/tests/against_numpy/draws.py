"""A row says how to draw an operator's arguments, and how NumPy computes it from them."""

import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

FLOAT = ("float32",)
FLOATS = ("float32", "float16")
INEXACT = ("float32", "complex64")
INTEGRAL = ("int32", "int64")
REAL = (*FLOATS, *INTEGRAL)
NUMBERS = (*REAL, "complex64")
ORDERED = (*REAL, "bool")
ALL = (*NUMBERS, "bool")

EMPTY = [(0,), (2, 0), (0, 3), (2, 0, 3), (0, 2, 3), (0, 2, 3, 4)]
ORDINARY = [(), (1,), (6,), (2, 3), (4, 4), (4, 1), (3, 1, 4), (2, 3, 4), (2, 3, 5, 4)]


@dataclass
class Row:
    op: str
    numpy: Callable
    dtypes: tuple
    shapes: list
    arguments: dict


def row(op, numpy, /, dtypes=ALL, rank=(0, 4), empty=True, **arguments):
    """`numpy` takes the arguments in order. Each is a constant, or a function of a `Draw`."""
    lowest, highest = rank if isinstance(rank, tuple) else (rank, rank)
    shapes = [shape for shape in ORDINARY + EMPTY * empty if lowest <= len(shape) <= highest]
    return Row(op, numpy, dtypes, shapes, arguments)


class Draw(random.Random):
    """The arguments of one call. Those drawn so far are attributes, as in `draw.dim`."""

    def __init__(self, seed, dtype, shape):
        super().__init__(seed)
        self.item, self.trial, self.rank = dtype, shape, len(shape)
        self.letters = {}

    def arguments(self, row):
        for name, how in row.arguments.items():
            setattr(self, name, how(self) if callable(how) else how)
        return {name: getattr(self, name) for name in row.arguments}

    def array(self, shape, dtype=None):
        dtype = np.dtype(dtype or self.item)
        number = {
            "b": lambda: self.random() < 0.5,
            "i": lambda: self.randint(-4, 4),
            # The whole numbers make ties and zeros.
            "f": lambda: self.choice([self.uniform(-3, 3)] * 3 + [self.randint(-1, 2)]),
            "c": lambda: complex(self.uniform(-3, 3), self.uniform(-3, 3)),
        }[dtype.kind]
        return np.array([number() for _ in np.ndindex(*shape)], dtype).reshape(shape)

    def below(self, limit, shape):
        """Indices. There are none below zero, so then it is the last dimension that is empty."""
        shape = shape if limit > 0 or 0 in shape else (*shape[:-1], 0)
        return np.array([self.randrange(limit) for _ in np.ndindex(*shape)], int).reshape(shape)

    def sizes(self, letters):
        """A letter has one size throughout a call. A small one is zero in some empty trials."""
        for letter in letters:
            if letter not in self.letters:
                is_zero = letter.islower() and 0 in self.trial and self.random() < 0.5
                self.letters[letter] = 0 if is_zero else self.randint(*SIZES.get(letter, (1, 4)))
        return [self.letters[letter] for letter in letters]

    def along(self, size):
        """The trial's shape, with this size at `dim`."""
        shape = list(self.trial)
        shape[self.dim] = size
        return shape


#: Images are large enough for any window.
SIZES = {"D": (5, 6), "H": (5, 7), "W": (5, 8)}


def tensor(draw):
    return draw.array(draw.trial)


def positive(draw):
    return np.asarray(np.abs(tensor(draw)) + 1, draw.item)


def broadcastable(draw, dtype=None):
    shape = draw.trial[draw.randint(0, draw.rank) :]
    return draw.array([draw.choice([size, size, 1]) for size in shape], dtype)


def mask(draw):
    return broadcastable(draw, "bool")


def tensors(draw):
    return [tensor(draw) for _ in range(draw.randint(1, 3))]


def sized(letters):
    return lambda draw: draw.array(draw.sizes(letters))


def shape(draw):
    return list(draw.trial)


def dim(draw):
    return draw.randrange(-draw.rank, draw.rank)


def new_dim(draw):
    return draw.randint(-draw.rank - 1, draw.rank)


def dims(draw):
    chosen = draw.sample(range(draw.rank), draw.randint(1, draw.rank))
    return [each - draw.choice([0, draw.rank]) for each in chosen]


def other_than(name):
    return lambda draw: (getattr(draw, name) + draw.randrange(1, draw.rank)) % draw.rank


def flag(draw):
    return draw.random() < 0.5


def between(lowest, highest, count=None):
    if count is None:
        return lambda draw: draw.randint(lowest, highest)
    return lambda draw: [draw.randint(lowest, highest) for _ in range(count)]


def one_of(*choices):
    return lambda draw: draw.choice(choices)
