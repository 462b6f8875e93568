maxent_test(tuner_test SOURCES tuner_test.cpp LIBRARIES maxent_tuner)
