"""Starting from, or learning from, a network that is already trained."""

from spn.errors import InputError
from spn.forensics.extractors import NetworkExtractor, load_extractor
from spn.networks.base import Network
from spn.networks.weights import Weights, register

SHIPPED_START = "spn_cnn"


def network_extractor(choice: str) -> NetworkExtractor:
    """A shipped network by its name, a weights file or a run folder."""
    extractor = load_extractor(choice)
    if not isinstance(extractor, NetworkExtractor):
        raise InputError(f"{choice} is not 'spn_cnn', 'universal', a weights file or a run folder")
    return extractor


def start_from(choice: str | None, network: Network) -> Weights | None:
    """Load the chosen weights into the network. `auto` takes the shipped 17 layers if they fit."""
    if not choice:
        return None
    weights = network_extractor(SHIPPED_START if choice == "auto" else choice).weights
    trained = weights.build()
    found, wanted = ((register(type(one)), one.options) for one in (trained, network))
    if found == wanted:
        network.load_state_dict(trained.state_dict())
        return weights
    if choice == "auto":
        return None
    raise InputError(f"{choice} holds the network {found}, but model= asks for {wanted}")
