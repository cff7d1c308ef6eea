MODEL (
  name marts.sales_by_user_type,
  kind INCREMENTAL_BY_TIME_RANGE (
    time_column transaction_date,
    lookback 2
  ),
  start '2024-10-25',
  cron '@daily',
  grain transaction_id,
  audits (
    UNIQUE_VALUES(columns := (transaction_id)),
    NOT_NULL(columns := (transaction_id, transaction_date))
  )
);

WITH sold AS (
  SELECT transaction_id, customer_id, product_id, amount, sold_at
  FROM acme-analytics.raw.sales
  WHERE sold_at BETWEEN @start_dt AND @end_dt
), used AS (
  SELECT customer_id, product_id, last_used_at, session_count
  FROM acme-analytics.raw.product_usage
  WHERE last_used_at BETWEEN @start_dt AND @end_dt
)
SELECT
  sold.transaction_id,
  DATE(sold.sold_at) AS transaction_date,
  sold.product_id,
  sold.amount,
  CASE
    WHEN used.session_count >= 80 THEN 'heavy'
    WHEN used.session_count >= 20 THEN 'regular'
    WHEN used.session_count IS NULL THEN 'new'
    ELSE 'light'
  END AS user_type
FROM sold
LEFT JOIN used
  ON used.customer_id = sold.customer_id
  AND used.product_id = sold.product_id
  AND DATE(used.last_used_at) = DATE(sold.sold_at)
