# What include/sluice.h promises, sentence by sentence, through the public API alone.
file(GLOB sources CONFIGURE_DEPENDS *.c)
sluice_test_program(conformance SOURCES ${sources} LIBRARIES test_fixture)

# The part of that which is about vendors' drivers themselves.
sluice_test_program(drivers SOURCES drivers/every_device.c drivers/plain_cuda.c drivers/cuda_sources.c
                    drivers/cuda_streams.c drivers/cuda_capture.c
                    LIBRARIES test_fixture LABELS driver gpu)
