"""Growing a tree on presorted columns, as CART and XGBoost's exact method do."""
