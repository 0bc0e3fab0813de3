"""What carries records in and out: files, pipes and Kafka."""
