"""oauthlib checks the protocol's requests, and asks here about clients, codes and tokens."""

import re
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import QueryDict
from django.utils.translation import gettext as _
from oauthlib.common import Request
from oauthlib.oauth2.rfc6749 import errors
from oauthlib.oauth2.rfc6749.grant_types.authorization_code import AuthorizationCodeGrant
from oauthlib.oauth2.rfc6749.grant_types.refresh_token import RefreshTokenGrant
from oauthlib.oauth2.rfc6749.request_validator import RequestValidator

from apps.gateway import services
from apps.gateway.addresses import is_registered_redirect, mcp_url
from apps.gateway.oauth import clients

GRANT_TYPES = ["authorization_code", "refresh_token"]
# oauthlib makes each parameter an attribute, and some of those it takes for its own.
_PARAMETERS = {
    *["client_id", "redirect_uri", "resource", "response_type", "state", "grant_type"],
    *["code", "code_challenge", "code_challenge_method", "code_verifier", "refresh_token"],
}


class _Validator(RequestValidator):
    def validate_client_id(self, client_id: str, request: Any, *args: Any, **kwargs: Any) -> bool:
        request.client = clients.find_client(client_id or "")
        return request.client is not None

    authenticate_client_id = validate_client_id

    def client_authentication_required(self, *args: Any, **kwargs: Any) -> bool:
        """Anyone may register, so a client's secret would prove nothing. PKCE does."""
        return False

    def is_pkce_required(self, *args: Any, **kwargs: Any) -> bool:
        return True

    def validate_redirect_uri(self, client_id: str, uri: str, request: Any) -> bool:
        return is_registered_redirect(uri, request.client.redirect_uris)

    def get_default_redirect_uri(self, client_id: str, request: Any) -> str | None:
        # OAuth 2.1 no longer repeats it with the code, as PKCE ties the two requests together.
        if connected := getattr(request, "connected", None):
            return str(connected.redirect_uri)
        uris = request.client.redirect_uris
        return uris[0] if len(uris) == 1 else None

    def validate_response_type(self, client_id: str, response_type: str, *args: Any) -> bool:
        return response_type == "code"

    def validate_grant_type(self, client_id: str, grant_type: str, *args: Any) -> bool:
        """Every client has both."""
        return True

    def get_default_scopes(self, *args: Any) -> list[str]:
        return []

    get_original_scopes = get_default_scopes

    def validate_scopes(self, *args: Any) -> bool:
        """There are none. The account's permissions say what a client may do."""
        return True

    def validate_code(self, client_id: str, code: str, client: Any, request: Any) -> bool:
        request.connected = services.lock_by_code(client, code)
        return _require(request.connected, _("This code is unknown or has expired."))

    def get_code_challenge(self, code: str, request: Any) -> str:
        return str(request.connected.code_challenge)

    def get_code_challenge_method(self, code: str, request: Any) -> str:
        return "S256"

    def confirm_redirect_uri(
        self, client_id: str, code: str, uri: str, client: Any, request: Any
    ) -> bool:
        is_same = uri == request.connected.redirect_uri
        return _require(is_same, _("The code was given for another redirect_uri."))

    def validate_refresh_token(self, secret: str, client: Any, request: Any) -> bool:
        request.connected = services.lock_by_refresh_token(client, secret)
        return _require(request.connected, _("This access has expired or was revoked."))


def _require(condition: object, cause: str) -> bool:
    """oauthlib's own refusals name no cause."""
    if not condition:
        raise errors.InvalidGrantError(cause)
    return True


def _require_our_resource(request: Any) -> dict[str, Any]:
    """RFC 8707 lets a client name none. Its tokens are bound to this server all the same."""
    if request.resource and request.resource.removesuffix("/") != mcp_url():
        raise errors.CustomOAuth2Error("invalid_target", _("Connect to %s.") % mcp_url())
    return {}


def _require_s256(request: Any) -> dict[str, Any]:
    is_digest = re.fullmatch(r"[\w-]{43}", request.code_challenge, re.ASCII)
    if request.code_challenge_method != "S256" or not is_digest:
        raise errors.InvalidRequestError(_("The code challenge must be made with S256."))
    return {}


_code_grant = AuthorizationCodeGrant(
    _Validator(),
    post_auth=[_require_s256, _require_our_resource],
    pre_token=[_require_our_resource],
)
_refresh_grant = RefreshTokenGrant(_Validator(), pre_token=[_require_our_resource])


def _as_request(parameters: QueryDict) -> Any:
    pairs = [(name, value) for name in _PARAMETERS for value in parameters.getlist(name)]
    # By RFC 6749, an empty parameter counts as left out.
    return Request("", body=[pair for pair in pairs if pair[1]])


def check_authorization(parameters: QueryDict) -> Any:
    """The request, with its `client` and `redirect_uri`. Refuses with an `OAuth2Error`."""
    request = _as_request(parameters)
    clients.read_document(request.client_id or "")
    _code_grant.validate_authorization_request(request)
    return request


def issue_tokens(parameters: QueryDict) -> services.Tokens:
    request = _as_request(parameters)
    if request.grant_type not in GRANT_TYPES:
        cause = _("Send a form whose grant_type is authorization_code or refresh_token.")
        raise errors.UnsupportedGrantTypeError(cause)
    with transaction.atomic():
        try:
            if request.grant_type == "refresh_token":
                _refresh_grant.validate_token_request(request)
                return services.refresh(request.connected, request.refresh_token)
            _code_grant.validate_token_request(request)
            return services.redeem_code(request.connected)
        except PermissionDenied as refusal:
            description = str(refusal)
    # After the commit, which must keep the end that reuse puts to the access.
    raise errors.InvalidGrantError(description)
