"""Start a small Ray that talks to nothing beyond loopback."""

import os

ENVIRONMENT = {
    "RAY_ADDRESS": "local",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this binds Ray to loopback on Linux too, and skips the route look-up.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "OMP_NUM_THREADS": "1",
}


def start():
    """For a process of its own, before anything has imported Ray."""
    os.environ.update(ENVIRONMENT)
    import ray
    from ray._private import accelerators, node

    # Even with the dashboard and usage statistics off, the dashboard's process starts and asks
    # the clouds' metadata addresses where it runs. The search for TPUs may do the same.
    assert callable(node.Node.start_api_server)
    node.Node.start_api_server = lambda self, **options: None
    assert callable(accelerators.get_all_accelerator_resource_names)
    accelerators.get_all_accelerator_resource_names = set
    # One node needs no autoscaler, nobody reads the workers' logs, and each is a process to start.
    node.Node.start_monitor = node.Node.start_log_monitor = lambda self: None
    ray.init(
        address="local",
        num_cpus=1,
        num_gpus=0,
        include_dashboard=False,
        object_store_memory=80 * 2**20,
        _node_ip_address="127.0.0.1",
    )
