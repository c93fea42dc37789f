"""One module a node. Each runs as `python -m meem_nav.ros.nodes.NAME`."""
