sluice_test_program(random SOURCES commands.c generate.c main.c model.c plans.c run.c shrink.c LIBRARIES test_fixture
                    TIMEOUT 300)
