"""The errors that a user can put right."""

from gpuaccel import _system


class StudyError(ValueError):
    """A problem that the user can put right. The message says what it is and where."""


class NotARecordingError(StudyError):
    """The file is something else, such as notes or settings. A folder's sweep passes over it."""


class NoColumnsError(StudyError):
    """The file seems to hold samples, but not in the columns that were looked for."""


class FolderBusyError(StudyError):
    """Another process is writing to the result folder."""


def cause_of(error: Exception) -> str:
    """An error's message, without the number and path that an OSError adds."""
    if not isinstance(error, OSError):
        return str(error)
    return _system.hidden_cause(error) or error.strerror or str(error)
