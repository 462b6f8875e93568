maxent_test(run_test SOURCES run_test.cpp LIBRARIES maxent_run)
