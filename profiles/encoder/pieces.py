"""Rewrite the published tokenizer as the SentencePiece model that it was converted from.

That gives the same tokens in an eighth of the memory. The format is a protocol buffer, whose few
fields are written directly: SentencePiece's own classes for it demand the very newest protobuf.
"""

import base64
import json
import struct

# Field numbers and piece types, from sentencepiece_model.proto.
PIECES, NORMALISER = 1, 3
TEXT, SCORE, TYPE = 1, 2, 3
CHARACTER_MAP = 2
NORMAL, UNKNOWN, CONTROL = 1, 2, 3


def sentencepiece_model(tokenizer_json: bytes) -> bytes:
    published = json.loads(tokenizer_json)
    # As control pieces, "<s>" and its like in a user's text stay text.
    types = {token["id"]: CONTROL for token in published["added_tokens"]}
    types[published["model"]["unk_id"]] = UNKNOWN
    pieces = (
        field(TEXT, text.encode())
        + struct.pack("<BfBB", SCORE << 3 | 5, score, TYPE << 3, types.get(id_, NORMAL))
        for id_, (text, score) in enumerate(published["model"]["vocab"])
    )
    characters = base64.b64decode(published["normalizer"]["precompiled_charsmap"])
    normaliser = field(NORMALISER, field(CHARACTER_MAP, characters))
    return b"".join(field(PIECES, piece) for piece in pieces) + normaliser


def field(number: int, content: bytes) -> bytes:
    head, length = [number << 3 | 2], len(content)
    while length > 127:
        head.append(length & 127 | 128)
        length >>= 7
    return bytes([*head, length]) + content
