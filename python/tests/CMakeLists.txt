if(Python_FOUND)
    execute_process(COMMAND ${Python_EXECUTABLE} -c "import numpy, pytest" RESULT_VARIABLE lacks ERROR_QUIET)
endif()
if(NOT Python_FOUND OR lacks)
    sluice_test_configuration(python SELECTOR cpu:0 SKIP "Python 3.10, its headers, NumPy or pytest were not found")
    return()
endif()

function(python_test name labels)
    add_test(NAME ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND ${Python_EXECUTABLE} -m pytest -q ${ARGN})
    set(environment PYTHONPATH=${PROJECT_BINARY_DIR}/python PYTHONDONTWRITEBYTECODE=1
                    SLUICE_CACHE_DIR=${SLUICE_TEST_CACHE})
    set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 400 ENVIRONMENT "${environment}")
endfunction()

# The interpreter is not built with the sanitizers, as drivers are not.
python_test(python "python;driver" --ignore=test_install.py --ignore=test_gpu.py)
python_test(python.gpu "python;driver;gpu" test_gpu.py)
python_test(python.install "python;slow" test_install.py)
set_tests_properties(python.install PROPERTIES TIMEOUT 900 COST 100) # the longest test, so it must not start last
