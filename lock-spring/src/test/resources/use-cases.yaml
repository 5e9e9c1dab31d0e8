holdfast:
  lease: 20s
  closeWait: 1s
  use:
    card-payments:
      names:
        - "payment:*"
        - "refund:*"
      url: ${payments.url}-payments
      lease: 30s
      close_wait: 0
