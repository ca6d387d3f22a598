"""Decode one derivation, put it in microvolts, and mask or reject what is not signal."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float32

from nap_jax.core.recording import ENVELOPE_RATE, Channel
from nap_jax.core.stages import EPOCH_SECONDS
from nap_jax.io.leads import Lead
from nap_jax.io.montage import Derivation
from nap_jax.signals import quality
from nap_jax.signals.profile import Measured, Profile, is_present, measure
from nap_jax.signals.quality import Fault, Faults
from nap_jax.signals.units import is_typical, unit_correction, unit_mismatch


@dataclass(frozen=True)
class Derived:
    channel: Channel
    profile: Profile | None
    """None for an envelope, which has no spectrum to be known by."""
    notes: tuple[str, ...]
    """What the user should know about the channel."""


@dataclass(frozen=True)
class Rejected:
    name: str
    """The label of the lead at fault, or the derivation's name if neither lead is on its own."""
    reason: str


def decode(lead: Lead, n_epochs: int) -> Measured:
    """A lead's samples, in microvolts if its header is right, and their profile."""
    samples = _microvolts(lead, n_epochs)
    return samples, measure(samples, lead.rate, n_epochs)


def _microvolts(lead: Lead, n_epochs: int) -> Float32[np.ndarray, " sample"]:
    samples = lead.read()
    _scale(samples, lead.microvolts_per_unit or 1)
    # Readers and rounding may leave the last epoch a little short.
    if (short := round(n_epochs * EPOCH_SECONDS * lead.rate) - len(samples)) > 0:
        samples = np.pad(samples, (0, short), constant_values=np.nan)
    return samples


def _scale(samples: Float32[np.ndarray, " sample"], factor: float) -> None:
    if factor != 1:
        samples *= np.float32(factor)


def derive(
    derivation: Derivation,
    n_epochs: int,
    decode_reference: Callable[[Lead, int], Measured] = decode,
) -> Derived | Rejected:
    """The finished channel, or why there is none."""
    active, reference, modality = derivation.active, derivation.reference, derivation.modality
    if active.rate == ENVELOPE_RATE:
        return _envelope(active, n_epochs)
    samples, profile = decode(active, n_epochs)
    electrodes, mismatch = [], 1.0
    if reference:
        subtracted, of_reference = decode_reference(reference, n_epochs)
        mismatch = unit_mismatch((samples, profile), (subtracted, of_reference), active.rate)
        electrodes = [profile, of_reference.scaled(mismatch)]
        samples = samples[: len(subtracted)]
        samples -= (subtracted if mismatch == 1 else subtracted * mismatch)[: len(samples)]
        profile = measure(samples, active.rate, n_epochs)

    factor = 1.0 if modality == "emg" else unit_correction(samples, active.rate, profile)
    _scale(samples, factor)
    profile = profile.scaled(factor)

    faults_of = {}
    if reference:
        of_active, of_reference = (electrode.scaled(factor) for electrode in electrodes)
        spoiling = quality.faults_in_difference(of_active, of_reference, profile, modality)
        faults_of = dict(zip((active.label, reference.label), spoiling, strict=True))
    faults = np.max([quality.find_faults(profile, modality), *faults_of.values()], axis=0)
    for name, found in {**faults_of, derivation.name: faults}.items():
        if fault := quality.fatal_fault(found):
            return Rejected(name, str(fault))

    usable = faults == Fault.NONE
    channel = Channel(
        name=derivation.name,
        modality=modality,
        rate=active.rate,
        samples=quality.bridged(samples, active.rate, usable),
        usable=usable,
        origin=f"{active.label} minus {reference.label}" if reference else "as stored",
    )
    notes = (
        *_lead_notes(derivation),
        *_scale_notes(derivation, factor, mismatch, float(np.median(profile.amplitude[usable]))),
        *_mask_notes(faults),
    )
    return Derived(channel, profile, tuple(dict.fromkeys(notes)))


def _envelope(lead: Lead, n_epochs: int) -> Derived | Rejected:
    """An EMG's amplitude. That of a resting muscle is steady, so only a flat night is a fault."""
    samples = _microvolts(lead, n_epochs)[: n_epochs * EPOCH_SECONDS]
    present = is_present(samples)
    usable = np.asarray(present.reshape(n_epochs, -1).all(axis=1))
    if not usable.any() or np.ptp(samples[present]) == 0:
        return Rejected(lead.label, str(Fault.FLAT if usable.any() else Fault.MISSING))
    samples = quality.bridged(samples, lead.rate, usable)
    channel = Channel(lead.label, "emg", lead.rate, samples, usable, origin="as stored")
    return Derived(channel, None, lead.repairs)


def _lead_notes(derivation: Derivation) -> Iterator[str]:
    for lead in derivation.leads:
        yield from lead.repairs
    if derivation.unreferenced:
        yield "Used as stored, since there is no usable mastoid lead to subtract."


def _scale_notes(
    derivation: Derivation, factor: float, mismatch: float, amplitude: float
) -> Iterator[str]:
    unit = derivation.active.unit
    if mismatch != 1:
        yield f"Its two leads were on scales {_times(mismatch)} times apart, which was corrected."
    if factor != 1:
        yield (
            f"The unit ({unit or 'blank'}) is off by a factor of {_times(factor)}; "
            f"the signal was scaled {'up' if factor > 1 else 'down'}."
        )
    elif not unit or derivation.active.microvolts_per_unit is None:
        yield f"The unit ({unit or 'blank'}) was taken to be microvolts."
    if derivation.modality != "emg" and not is_typical(amplitude):
        yield f"An amplitude of {amplitude:.3g} uV RMS is unusual, so check the gain."


def _mask_notes(faults: Faults) -> Iterator[str]:
    for fault in np.unique(faults[faults != Fault.NONE]):
        epochs = np.flatnonzero(faults == fault)
        yield (
            f"Masked in {len(epochs)} of {len(faults)} epochs, between epochs {epochs[0]} and "
            f"{epochs[-1]} ({Fault(fault)!s})."
        )


def _times(factor: float) -> str:
    return f"{max(factor, 1 / factor):,.0f}"
