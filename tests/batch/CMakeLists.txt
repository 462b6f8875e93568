maxent_test(batch_test SOURCES batch_test.cpp LIBRARIES maxent_batch)
