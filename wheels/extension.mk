# Cross-compiles the extension for one platform and one Python. build.py runs this from the
# repository root, and sets:
#
#   PLATFORM       x86_64, aarch64 or windows
#   PYTHON_HOME    an installation of that Python for that platform
#   ABI            its tag, such as cp313, or cp314t if it is free-threaded
#   NUMPY_HEADERS  NumPy's, for that platform
#   SYSROOT        an old glibc to link against; not for Windows
#   KERNEL_IMAGE   the C file that holds the GPU kernels, if there is one
#   EXTENSION      the file to make
#
# Only csrc/binding depends on the Python, so the other objects serve every version.

ARCH := $(subst windows,x86_64,$(PLATFORM))
include tests/sources.mk

ifeq ($(PLATFORM),windows)
COMPILER := x86_64-w64-mingw32-gcc
# GCC does not align the stack for wide vectors on Windows (its bug 54412), so the assembler makes
# every vector move an unaligned one. UCRT is the C runtime that Python uses.
TARGET_FLAGS := -D_UCRT -D_WIN32_WINNT=0x0A00 -Wa,-muse-unaligned-vector-move
# There, one set of headers serves Python with the GIL and without. GCC takes the way that the latter
# reads its thread's number for a null pointer.
WITHOUT_GIL := $(if $(filter %t,$(ABI)),-DPy_GIL_DISABLED=1 -Wno-array-bounds)
PYTHON_HEADERS := -DMS_WIN64 $(WITHOUT_GIL) -isystem $(PYTHON_HOME)/include
LIBRARIES := $(PYTHON_HOME)/$(ABI:cp%=python%).dll \
	-nodefaultlibs -Wl,--start-group -lucrt -lmingw32 -lmingwex -lgcc -lkernel32 -Wl,--end-group
else
COMPILER := $(ARCH)-linux-gnu-gcc
TARGET_FLAGS := -fPIC -fvisibility=hidden --sysroot=$(SYSROOT) -nostdinc \
	-isystem $(shell $(COMPILER) -print-file-name=include) -isystem $(SYSROOT)/usr/include
PYTHON_HEADERS := -isystem $(wildcard $(PYTHON_HOME)/include/python3.*)
LIBRARIES := -B$(SYSROOT)/usr/lib64 -L$(SYSROOT)/usr/lib64 -pthread -ldl -lm
endif

SHARED := build/wheels/$(PLATFORM)/objects
GPU := $(if $(KERNEL_IMAGE),$(shell find cuda -name '*.c') $(KERNEL_IMAGE),$(NO_CUDA))
CORE := $(filter-out csrc/binding/% $(NO_CUDA),$(call sources_for,$(ARCH),csrc))
OBJECTS := $(patsubst %.c,$(SHARED)/%.o,$(CORE) $(GPU)) \
	$(patsubst %.c,$(dir $(EXTENSION))%.o,$(wildcard csrc/binding/*.c))

COMPILE = @mkdir -p $(@D) && $(shell command -v ccache) $(COMPILER) -O2 $(TARGET_FLAGS) \
	$(C_STANDARD) $(INCLUDES) $(EXACT_ARITHMETIC) $(WARNINGS) -Werror $(call isa_flags,$<) \
	-MMD -MP -c $< -o $@

$(EXTENSION): $(OBJECTS) FORCE
	@$(COMPILER) $(TARGET_FLAGS) -shared -s $(OBJECTS) $(LIBRARIES) -o $@

$(SHARED)/%.o: %.c flags.mk wheels/extension.mk
	$(COMPILE)

$(dir $(EXTENSION))%.o: %.c flags.mk wheels/extension.mk
	$(COMPILE) $(PYTHON_HEADERS) -isystem $(NUMPY_HEADERS)

# Time stamps do not show that the GPU kernels have been turned on or off.
FORCE:

-include $(OBJECTS:.o=.d)
