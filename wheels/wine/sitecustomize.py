"""Hides from Python what Windows 10 has and Wine 8 lacks. Their users can do without them."""

import sys

if sys.platform == "win32":
    import _socket
    import _winapi

    vars(_winapi).pop("CopyFile2", None)  # for shutil
    for option in ("TCP_KEEPIDLE", "TCP_KEEPINTVL", "TCP_KEEPCNT"):  # for Redis
        vars(_socket).pop(option, None)
