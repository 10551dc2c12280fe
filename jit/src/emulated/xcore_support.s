# The emulator serves a call when the program gets to one of these, so their code is never run.
    .weak _DoSyscall, _DoException
_DoSyscall:
    retsp 0
_DoException:
    bu _DoException
