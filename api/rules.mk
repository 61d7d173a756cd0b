USES_api = compiler uir sandbox
LIBS_api = $(call pkg,--libs nettle) -lcsv
BUILD_NEEDS += libcsv-dev=header:csv.h
