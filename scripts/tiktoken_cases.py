"""Prints awkward strings with tiktoken's counts, a JSON object a line.

compare-tiktoken.sh runs this, and checks tokencount against the result.
"""

import argparse
import base64
import hashlib
import itertools
import json
import pathlib
import random
import string
import sys

import tiktoken
from tiktoken_ext import openai_public

KINDS = [
    list(string.ascii_lowercase),
    list(string.ascii_uppercase),
    list(string.digits),
    list(string.punctuation) + ["/", "<|endoftext|>", "\x00", "\x1c", "\x7f"],
    ["'", "'s", "'S", "'ſ", "'t", "'re", "'rE", "'VE", "'m", "'ll", "'Ll", "'d", "'l", "’s"],
    [" ", " ", "  ", "\t", "\v", "\f", "\x85", "\xa0", "\u2028", "\u3000"],
    [" ", "\n", "\n", "\r", "\r\n"],
    list("éſÉǅʰßяЯ𐐀\u0301\u093e\u20dd\ufe0fकก²٣Ⅷ。—😀\u200d\ufffd"),
    list("中国的我们是一のですカー한국니다뷁𠀀龘"),
]


def load(folder):
    """Returns both encodings, with their ranks read from folder."""

    def read_ranks(url, expected_hash):
        data = (folder / url.rsplit("/", 1)[1]).read_bytes()
        if hashlib.sha256(data).hexdigest() != expected_hash:
            sys.exit(f"the embedded copy of {url} is not the one that tiktoken expects")
        return {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, data.splitlines())}

    openai_public.load_tiktoken_bpe = read_ranks
    return [tiktoken.Encoding(**make()) for make in (openai_public.o200k_base, openai_public.cl100k_base)]


def generated(rng, encodings):
    """Yields mixtures of a few kinds of character, and rows of real tokens."""
    tokens = sorted({t.decode(errors="replace") for e in encodings for t in e.token_byte_values()})
    while True:
        form = rng.random()
        if form < 0.15:
            alphabet = rng.sample(tokens, 30)
        elif form < 0.35:
            # Neighbours in sorted order are of one script, and make long pieces.
            at = rng.randrange(len(tokens))
            alphabet = [t.strip() for t in tokens[max(0, at - 2000) : at + 2000 : 13]]
        else:
            alphabet = [atom for kind in rng.choices(KINDS, k=rng.randint(1, 5)) for atom in kind]
        length = rng.randint(1, 1500 if rng.random() < 0.005 else 70)
        atoms = rng.choices(alphabet, k=length)
        if rng.random() < 0.2:
            atoms[rng.randrange(length)] *= rng.randint(2, 1500 if rng.random() < 0.02 else 80)
        yield "".join(atoms)


def code_points():
    """Yields each code point beside neighbours whose cuts depend on its class."""
    for point in itertools.chain(range(0xD800), range(0xE000, sys.maxunicode + 1)):
        c = chr(point)
        yield f"{c}'s 1{c}23 a{c}Bc  {c}.a{c}'ve{c}\n\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=pathlib.Path, required=True, help="the folder of .tiktoken files")
    parser.add_argument("--strings", type=int, default=100_000, help="how many strings to generate")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-code-points", action="store_true", help="leave out the 1.1 million code points")
    args = parser.parse_args()

    encodings = load(args.ranks)
    print(f"counting with tiktoken {tiktoken.__version__}", file=sys.stderr)
    texts = itertools.islice(generated(random.Random(args.seed), encodings), args.strings)
    for text in itertools.chain(texts, () if args.no_code_points else code_points()):
        print(json.dumps({"text": text} | {e.name: len(e.encode_ordinary(text)) for e in encodings}))


main()
