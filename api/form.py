"""Streaming extraction of the field `file` from a multipart form. Starlette's parser would spool it to disk."""

from collections.abc import Callable

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from problems.diagnostics import quote_excerpt
from problems.errors import InputError

_FORM_USAGE = "a form takes one field, 'file', with options in the query"


class FileFieldParser:
    """Passes the field's bytes to `on_data`. Malformed multipart syntax raises FormParserError."""

    def __init__(self, content_type: str, on_data: Callable[[bytes], None]) -> None:
        self._header_name, self._header_value, self._field_name = bytearray(), bytearray(), b""
        self._has_begun = self._has_ended = False
        if not (boundary := parse_options_header(content_type)[1].get(b"boundary")):
            raise FormParserError("its content type has no boundary")
        self.write = MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._header_name.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._header_value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_field,
                "on_part_data": lambda data, start, end: on_data(bytes(data[start:end])),
                "on_end": self._end_form,
            },
        ).write

    def finish(self) -> None:
        if not (self._has_begun and self._has_ended):
            raise InputError(f"{_FORM_USAGE}; this multipart upload has no complete field")

    def _end_header(self) -> None:
        if self._header_name.lower() == b"content-disposition":
            self._field_name = parse_options_header(bytes(self._header_value))[1].get(b"name", b"")
        self._header_name.clear()
        self._header_value.clear()

    def _begin_field(self) -> None:
        if self._has_begun or self._field_name != b"file":
            raise InputError(
                f"{_FORM_USAGE}; this one {'also ' * self._has_begun}has {quote_excerpt(self._field_name)}"
            )
        self._has_begun, self._field_name = True, b""

    def _end_form(self) -> None:
        self._has_ended = True
