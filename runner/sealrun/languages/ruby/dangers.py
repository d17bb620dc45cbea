"""What lowers a Ruby program's security."""

from sealrun.languages.topics.dangers import Dangers

DANGERS = Dangers(
    unchecked_certificates="VERIFY_NONE",
    unsafe_deserialising=r"\bMarshal\.load\(|\.unsafe_load\(",
    weak_authentication="skip_before_action.*auth",
    unprotected_requests="skip_forgery_protection|verify_authenticity_token",
)
