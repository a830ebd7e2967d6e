/* Adds the numbers from 1 to 10, on any AVR. */
    .text
    .global main
main:
    ldi r22, 10
    rcall sum
    sbiw r24, 55
    ret

/* r25:r24 = 1 + 2 + ... + r22 */
    .global sum
sum:
    clr r24
    clr r25
1:  add r24, r22
    adc r25, r1
    dec r22
    brne 1b
    ret
