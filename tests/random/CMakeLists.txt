sluice_test_program(random SOURCES commands.c generate.c main.c model.c plans.c run.c shrink.c LIBRARIES test_fixture
                    TIMEOUT 300)

find_program(PYTHON_FOR_SCRIPTS python3)
if(PYTHON_FOR_SCRIPTS)
    add_test(NAME random.planted_faults_have_their_places
             COMMAND ${PYTHON_FOR_SCRIPTS} ${CMAKE_CURRENT_SOURCE_DIR}/plant_faults.py --find)
endif()
