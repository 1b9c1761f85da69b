"""Groups of the platform's fields that several layers speak of."""

ALERT_SECTIONS = frozenset({"email_notifications", "webhook_notifications", "notification_settings", "health"})
CLUSTER_FIELDS = ("existing_cluster_id", "job_cluster_key", "new_cluster")
RETRY_FIELDS = ("max_retries", "min_retry_interval_millis", "retry_on_timeout")
