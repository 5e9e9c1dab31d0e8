# Give each instance holdfast.url, spring.datasource.url and server.port.
spring:
  application:
    name: flash-sale
  main:
    banner-mode: "off"

management:
  endpoints:
    web:
      exposure:
        include: health, locks, prometheus

sale:
  item: sneakers
  stock: 50
