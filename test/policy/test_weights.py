import pytest
import torch
from safetensors.torch import save_file

from meem_nav.errors import InputError
from meem_nav.policy.eem_network import LIMIT, OBSERVATION, EemNetwork
from meem_nav.policy.layers import OTHER_CLASS
from meem_nav.policy.weights import (
    SHIPPED,
    Design,
    load_weights,
    read_weights,
    save_weights,
    shipped,
)
from meem_nav.settings import Settings

CLASSES = ("chair", "bed")
DESIGN = Design(policy="eem", domain="buildings", classes=CLASSES)
METADATA = {"format": "meem_nav.eem", "version": "2", "design": DESIGN.model_dump_json()}


def features(rows=30, columns=45):
    return torch.rand(1, OBSERVATION[0], rows, columns, generator=torch.Generator().manual_seed(0))


def test_saved_weights_give_the_same_outputs(tmp_path):
    network = EemNetwork(CLASSES)
    save_weights(network, tmp_path / "a.safetensors", {})
    assert torch.equal(load_weights(tmp_path / "a.safetensors")(features()), network(features()))
    assert [path.name for path in tmp_path.iterdir()] == ["a.safetensors"]


def test_the_shipped_weights_know_the_default_classes_by_any_name():
    index_of = load_weights(None).index_of
    assert OTHER_CLASS not in map(index_of, Settings().mapping.classes)
    assert (index_of("sofa"), index_of("table")) == (index_of("couch"), index_of("dining table"))
    assert index_of("giraffe") == OTHER_CLASS


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.safetensors")), ids=lambda path: path.stem)
def test_each_shipped_file_is_what_its_name_says_and_is_from_free_data(path):
    network, training = read_weights(path)
    design = Design.of(network)
    assert shipped(design.policy, design.domain) == path
    assert set(training["worlds"]) <= {"dwelling", "home", "office", "generated", "grid_world"}


@pytest.mark.parametrize("shape", [(3, 3), (30, 45), (129, 64)])
def test_the_factor_is_bounded_for_any_map_size_and_input(shape):
    log_factor = load_weights(None)(1e4 * features(*shape))
    assert log_factor.shape == (1, *shape)
    assert log_factor.abs().max() <= LIMIT


@pytest.mark.parametrize(
    ("tensors", "metadata", "message"),
    [
        ({"unet.last.bias": torch.zeros(2)}, {}, r"expected \(4,\), found \(2,\)"),
        ({"extra": torch.zeros(1)}, {}, "'extra', expected nothing"),
        ({"unet.last.bias": torch.full((4,), torch.nan)}, {}, "NaN"),
        (
            {},
            {"design": METADATA["design"].replace(',"bed"', "")},
            r"\(3, 3, 4\), found \(4, 4, 4\)",
        ),
        ({}, {"design": "chair"}, "damaged"),
        ({}, {"training": "3"}, "damaged"),
        ({}, {"version": "3"}, "version 3"),
        ({}, {"format": "other"}, "not EEM weights"),
    ],
)
def test_weights_that_do_not_fit_are_refused(tmp_path, tensors, metadata, message):
    path = tmp_path / "other.safetensors"
    save_file(EemNetwork(CLASSES).state_dict() | tensors, path, METADATA | metadata)
    with pytest.raises(InputError, match=message):
        load_weights(path)


@pytest.mark.parametrize(("policy", "domain"), [("eem", "grid"), ("meem-paper", "buildings")])
def test_weights_for_another_policy_or_world_are_refused(policy, domain):
    with pytest.raises(InputError, match=f"expected weights of eem for buildings, found {policy}"):
        load_weights(shipped(policy, domain))


def test_a_pickled_checkpoint_is_refused(tmp_path):
    torch.save(EemNetwork(CLASSES).state_dict(), tmp_path / "a.pth")
    with pytest.raises(InputError, match=r"not a readable safetensors file.*weights import"):
        load_weights(tmp_path / "a.pth")
