import os
import subprocess
import sys

import numpy as np
import pytest
import tokenizers
from safetensors.numpy import load_file

from profiles.encoder import download
from profiles.encoder.download import EncoderUnavailable, ensure_embedder, ensure_encoder
from profiles.encoder.graph import WIDTH, Graph, build_graph
from profiles.encoder.runtime import Network, encoder
from training.dataset import written_turns


def test_meaning_carries_across_languages():
    english, chinese, other = encoder().embed(["I love dogs", "我很喜欢狗", "The invoice is late"])
    assert english @ chinese > 0.85
    assert english @ other < 0.3


def test_a_text_embeds_alike_alone_and_among_longer_ones():
    texts = ["word " * 500, "I never eat cilantro", "", "\0\ud800"]
    together = encoder().embed(texts)
    assert (together.shape, together.dtype) == ((4, 384), np.float32)
    assert np.linalg.norm(together, axis=1) == pytest.approx(1, abs=1e-5)
    assert together[1] @ encoder().embed(texts[1:2])[0] > 0.98


def test_int8_stays_close_to_floats():
    weights = load_file(ensure_encoder() / "layers.safetensors")
    floats = Network(build_graph(weights, quantised=False))
    likenesses = []
    for turn in list(written_turns())[::400]:
        text = turn.example.text
        exact = floats(*encoder().word_vectors([encoder().row(text, 128)]))[0].sum(axis=0)
        likenesses.append(encoder().embed([text])[0] @ exact / np.linalg.norm(exact))
    assert np.mean(likenesses) > 0.998


def test_the_largest_int8_products_do_not_saturate():
    ones = {"ones.weight": np.ones((WIDTH, WIDTH), "f"), "ones.bias": np.zeros(WIDTH, "f")}
    graph = Graph(ones, quantised=True)
    network = Network(graph.of_words(graph.dense("ones", "words")))
    sums = network(np.ones((1, 8, WIDTH), "f"), np.array([8], np.int32))
    assert sums == pytest.approx(WIDTH)


def test_tokens_are_those_of_the_published_tokenizer():
    published = tokenizers.Tokenizer.from_file(download.published_model() / "tokenizer.json")
    published.padding = published.truncation = None
    encode = published.compile().encode
    texts = [turn.example.text for turn in written_turns()]
    texts += ["", " \t\n", "a\u200bb\0", "é e\u0301 ｆｕｌｌ　ﬁ ½…", "👨‍👩‍👧 𠀀𠀁 ▁a", "สวัสดี مرحبا"]
    expected = [encode(text, add_special_tokens=False).ids for text in texts]
    assert list(map(encoder().token_ids, texts)) == expected
    assert min(encoder().token_ids("<s> </s> <pad> <unk>")) > 3


def test_a_cached_encoder_needs_no_source(settings, tmp_path):
    folder = ensure_encoder()
    settings.ENCODER_DIR = str(tmp_path)
    assert ensure_encoder() == folder


@pytest.mark.parametrize(
    ("files", "message"),
    [([], "lacks tokenizer.json"), (["tokenizer.json", "model.safetensors"], "is not the weights")],
)
def test_a_wrong_folder_is_named_and_leaves_nothing_cached(settings, tmp_path, files, message):
    settings.CACHE_DIR, settings.ENCODER_DIR = tmp_path / "cache", str(tmp_path)
    for name in files:
        (tmp_path / name).write_text("not a model")
    for _attempt in range(2):
        with pytest.raises(EncoderUnavailable, match=message):
            ensure_embedder()


def test_other_weights_get_a_name_and_a_folder_of_their_own(settings, tmp_path, monkeypatch):
    settings.ENCODER_DIR = str(download.published_model())
    assert ensure_embedder() == (download.MODEL, ensure_encoder())

    monkeypatch.setattr(download, "compile_encoder", lambda source, target: target.mkdir())
    settings.CACHE_DIR, settings.ENCODER_DIR = tmp_path / "cache", str(tmp_path)
    (tmp_path / "tokenizer.json").touch()
    found = []
    for weights in ("tuned", "tuned again", "tuned"):
        (tmp_path / "model.safetensors").write_text(weights)
        found.append(ensure_embedder())
    assert found[0] == found[2]
    assert len({download.MODEL, *found[0], *found[1]}) == 5


def test_telemetry_is_off_before_the_runtime_loads():
    check = (
        "import os, sys, profiles.encoder;"
        "print('onnxruntime' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    output = subprocess.check_output([sys.executable, "-c", check], env=environment, text=True)
    assert output.split() == ["False", "1"]
