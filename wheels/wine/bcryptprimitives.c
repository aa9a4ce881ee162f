/* Rust's standard library, and so python-calamine, imports ProcessPrng from bcryptprimitives.dll.
 * Windows 10 has that file and Wine 8 does not, so the checks build this one. No wheel holds it. */

#include <windows.h>

#include <bcrypt.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) {
    return BCRYPT_SUCCESS(
        BCryptGenRandom(NULL, bytes, (ULONG)count, BCRYPT_USE_SYSTEM_PREFERRED_RNG));
}
