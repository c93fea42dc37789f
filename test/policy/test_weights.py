import json

import pytest
import torch
from safetensors.torch import save_file

from meem_nav.errors import InputError
from meem_nav.policy.eem_network import CHANNELS, EemNetwork
from meem_nav.policy.weights import load_eem, save_eem
from meem_nav.settings import Settings

CLASSES = ("chair", "bed")
METADATA = {"format": "meem_nav.eem", "version": "1", "classes": json.dumps(CLASSES)}


def inputs(rows=30, columns=45):
    maps = torch.rand(1, len(CHANNELS), rows, columns, generator=torch.Generator().manual_seed(0))
    return maps, (maps[:, 0] * 4).long(), torch.tensor([2])


def test_saved_weights_give_the_same_outputs(tmp_path):
    network = EemNetwork(CLASSES)
    save_eem(network, tmp_path / "a.safetensors", {})
    assert torch.equal(load_eem(tmp_path / "a.safetensors")(*inputs()), network(*inputs()))
    assert [path.name for path in tmp_path.iterdir()] == ["a.safetensors"]


def test_the_shipped_weights_know_the_default_classes():
    assert load_eem().classes == Settings().mapping.classes


@pytest.mark.parametrize("shape", [(3, 3), (30, 45), (129, 64)])
def test_the_factor_is_bounded_for_any_map_size_and_input(shape):
    maps, objects, goal = inputs(*shape)
    log_factor = load_eem()(1e4 * maps, objects, goal)
    assert log_factor.shape == (1, *shape)
    assert log_factor.abs().max() <= 2.5


@pytest.mark.parametrize(
    ("tensors", "metadata", "message"),
    [
        ({"last.weight": torch.zeros(2, 12, 1, 1)}, {}, r"\(1, 12, 1, 1\), found \(2, 12, 1, 1\)"),
        ({"extra": torch.zeros(1)}, {}, "'extra', expected nothing"),
        ({"last.bias": torch.tensor([torch.nan])}, {}, "NaN"),
        ({}, {"classes": '["chair"]'}, r"expected \(3, 3, 2\), found \(4, 4, 2\)"),
        ({}, {"classes": "chair"}, "classes is damaged"),
        ({}, {"version": "2"}, "version 2"),
        ({}, {"format": "other"}, "not EEM weights"),
    ],
)
def test_weights_that_do_not_fit_are_refused(tmp_path, tensors, metadata, message):
    path = tmp_path / "other.safetensors"
    save_file(EemNetwork(CLASSES).state_dict() | tensors, path, METADATA | metadata)
    with pytest.raises(InputError, match=message):
        load_eem(path)


def test_a_pickled_checkpoint_is_refused(tmp_path):
    torch.save(EemNetwork(CLASSES).state_dict(), tmp_path / "a.pth")
    with pytest.raises(InputError, match="not a readable safetensors file"):
        load_eem(tmp_path / "a.pth")
