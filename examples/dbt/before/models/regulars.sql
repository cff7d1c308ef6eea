select * from {{ ref('customers') }} where orders >= 5
