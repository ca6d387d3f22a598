"""Data parallelism: one gradient from a batch spread over every device that JAX sees."""

import contextlib
import os
from collections.abc import Callable
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, Float, PRNGKeyArray, PyTree

Loss = Callable[[PyTree, PyTree, PRNGKeyArray], tuple[Float[Array, ""], Float[Array, ""]]]
"""(parameters, one example, key) -> (the loss summed over its epochs, their total weight)."""

_WHOLE, _SPLIT = PartitionSpec(), PartitionSpec("example")


def use_every_core() -> None:
    """Make each CPU core a device: small models train far faster so than on shared threads.

    It does nothing once JAX has computed anything, or where the user chose a number.
    """
    if jax.config.values["jax_num_cpu_devices"] < 0 and "device_count" not in os.getenv(
        "XLA_FLAGS", ""
    ):
        own = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
        with contextlib.suppress(RuntimeError):
            jax.config.update("jax_num_cpu_devices", min(len(own) if own else 2, 16))


def join_hosts(coordinator: str, hosts: int, host: int) -> None:
    """Pool the devices of `hosts` processes. Each calls this first; 0 is at `coordinator`."""
    jax.distributed.initialize(
        coordinator,
        hosts,
        host,
        cluster_detection_method="deactivate",
        # JAX would otherwise listen on every interface, whatever address was given.
        coordinator_bind_address=coordinator,
    )


@cache
def _mesh() -> Mesh:
    return Mesh(np.array(jax.devices()), ("example",))


def replicated(tree: PyTree) -> PyTree:
    """A copy on every device. All hosts must pass the same values."""
    return jax.tree.map(lambda leaf: _placed(np.asarray(leaf), _WHOLE), tree)


def scattered(batch: PyTree) -> tuple[PyTree, Float[Array, " example"]]:
    """Deal the examples out, with fillers where they do not divide; and 1 for each real one."""
    size = len(jax.tree.leaves(batch)[0])
    rows = np.arange(size + -size % _mesh().size)
    if len(rows) > size:
        batch = jax.tree.map(lambda leaf: leaf[rows % size], batch)
    real = (rows < size).astype(np.float32)
    return jax.tree.map(lambda leaf: _placed(leaf, _SPLIT), (batch, real))


def _placed(array: Any, spec: PartitionSpec) -> Array:
    sharding = NamedSharding(_mesh(), spec)
    if jax.process_count() == 1:
        return jax.device_put(array, sharding)
    return jax.make_array_from_callback(array.shape, sharding, lambda index: array[index])


@cache
def gradient_adder(loss: Loss, together_on_cpu: int | None) -> Callable[..., PyTree]:
    """A compiled function that adds a batch's mean loss and gradient to running totals.

    An example's key depends on its place in the batch, so the number of devices changes nothing.
    """

    def of_group(params: PyTree, group: PyTree) -> tuple[Array, Array]:
        examples, real, keys = group
        if len(real) == 1:
            # A batch axis, even of one, makes XLA copy every array around every matrix product.
            value, weight = loss(params, jax.tree.map(lambda leaf: leaf[0], examples), keys[0])
            return value * real[0], weight * real[0]
        losses, weights = jax.vmap(loss, (None, 0, 0))(params, examples, keys)
        return losses @ real, weights @ real

    def on_device(params: PyTree, share: PyTree) -> PyTree:
        if together_on_cpu is None:
            whole = jax.value_and_grad(of_group, has_aux=True)(params, share)
            return jax.lax.psum(whole, "example")
        size = len(share[1])
        # A CPU is fastest on the few examples that fit its cache, an accelerator on all at once.
        together = np.gcd(size, together_on_cpu) if jax.default_backend() == "cpu" else size
        groups = jax.tree.map(lambda leaf: leaf.reshape(-1, together, *leaf.shape[1:]), share)

        def add(sums: PyTree, group: PyTree) -> tuple[PyTree, None]:
            more = jax.value_and_grad(of_group, has_aux=True)(params, group)
            return jax.tree.map(jnp.add, sums, more), None

        zeros = ((jnp.zeros(()), jnp.zeros(())), jax.tree.map(jnp.zeros_like, params))
        return jax.lax.psum(jax.lax.scan(add, zeros, groups)[0], "example")

    summed = jax.shard_map(
        on_device, mesh=_mesh(), in_specs=(_WHOLE, _SPLIT), out_specs=_WHOLE, check_vma=False
    )

    @jax.jit
    def add_gradient(totals: PyTree, params: PyTree, batch: PyTree, seed: Array) -> PyTree:
        examples, real = batch
        keys = jax.vmap(jax.random.fold_in, (None, 0))(jax.random.key(seed), jnp.arange(len(real)))
        (value, weight), gradient = summed(params, (examples, real, keys))
        scale = 1 / jnp.maximum(weight, 1e-6)
        return jax.tree.map(lambda total, new: total + new * scale, totals, (value, gradient))

    return add_gradient
